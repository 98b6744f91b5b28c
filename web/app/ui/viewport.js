// Safari lays its keyboard over the page and pans what is left, where other browsers shrink the
// page. These properties tell the style sheets which part can be seen.

export function followKeyboard() {
  const visible = visualViewport;
  if (!visible) return;
  const page = document.documentElement;
  const measure = () => {
    const hidden = Math.round(page.clientHeight - visible.height);
    // A pinch shrinks the visible part too, and must not reflow the page.
    const covered = hidden > 1 && Math.abs(visible.scale - 1) < 0.01;
    page.classList.toggle("under-keyboard", covered);
    page.style.setProperty("--panned", `${covered ? visible.offsetTop : 0}px`);
    page.style.setProperty("--keyboard", `${covered ? Math.max(0, hidden - visible.offsetTop) : 0}px`);
  };
  visible.addEventListener("resize", measure);
  visible.addEventListener("scroll", measure);
}
