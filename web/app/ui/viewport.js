// Safari lays its keyboard over the page and pans what is left, where other browsers shrink the
// page. These properties tell the style sheets which part can be seen.

export function followKeyboard() {
  const visible = visualViewport;
  if (!visible) return;
  const { style } = document.documentElement;
  const measure = () => {
    // A pinch shrinks the visible part too, and must not reflow the page.
    const zoomed = Math.abs(visible.scale - 1) > 0.01;
    const covered = document.documentElement.clientHeight - visible.height - visible.offsetTop;
    style.setProperty("--panned", `${zoomed ? 0 : visible.offsetTop}px`);
    style.setProperty("--keyboard", `${zoomed ? 0 : Math.max(0, Math.round(covered))}px`);
  };
  visible.addEventListener("resize", measure);
  visible.addEventListener("scroll", measure);
}
