// Line icons on a 24-unit grid.

/** @type {(x: number, y: number, r: number) => string} */
const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const frame = "M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z";

const paths = {
  alert: `${circle(12, 12, 9)}M12 7.5v5.5M12 16.4v.1`,
  archive: "M3.5 5h17v4h-17zM5.5 9v10h13V9M10 13h4",
  back: "M15 5l-7 7 7 7",
  bell: "M4.5 17h15l-1.5-3v-4a6 6 0 0 0-12 0v4zM10 20.5h4",
  bolt: "M13 3L5 13.5h6L10.5 21 19 10h-6z",
  camera: `M3 8h4l2-3h6l2 3h4v11H3z${circle(12, 13, 3.2)}`,
  check: "M5 12.5l4.5 4.5L19 7.5",
  checks: "M2 12.5L6.5 17 16 7.5M11.5 16l1 1L22 7.5",
  clock: `${circle(12, 12, 8.5)}M12 7.5V12l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  down: "M5 9l7 7 7-7",
  download: "M12 4v11M7 10.5l5 5 5-5M5 20h14",
  edit: "M4 20l1-4.5L16 4.5 19.5 8l-11 11zM13.5 7l3.5 3.5",
  file: "M6 3h8l5 5v13H6zM13.5 3v5.5H19",
  forward: "M9 5l7 7-7 7",
  hidden: "M3 9c2 3.5 5 5.5 9 5.5s7-2 9-5.5M12 14.5V18M6.5 13L4 16M17.5 13l2.5 3",
  image: `${frame}M4 17l5-5 4 4 2.5-2.5L20 18${circle(15, 9, 1.2)}`,
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H9",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  minus: "M5 12h14",
  more: `${circle(5, 12, 0.8)}${circle(12, 12, 0.8)}${circle(19, 12, 0.8)}`,
  muted: "M4.5 17h15l-1.5-3v-4a6 6 0 0 0-12 0v4zM10 20.5h4M4 3.5l16 17",
  onward: "M15 6l5 5-5 5M20 11h-9a7 7 0 0 0-7 7",
  pause: "M8.5 5v14M15.5 5v14",
  people: `${circle(9, 8, 3.5)}M2.5 20a6.5 6.5 0 0 1 13 0M16 4.8a3.5 3.5 0 0 1 0 6.4M18.5 14.5a6.5 6.5 0 0 1 3 5.5`,
  play: "M8 5l11 7-11 7z",
  plus: "M12 5v14M5 12h14",
  reply: "M9 6l-5 5 5 5M4 11h9a7 7 0 0 1 7 7",
  retry: "M19 12a7 7 0 1 1-2.3-5.2M17.5 3v4.2h-4.2",
  search: `${circle(11, 11, 6.5)}M16 16l4.5 4.5`,
  send: "M12 19V5M6 11l6-6 6 6",
  settings: `M4 7h9M18 7h2M4 17h2M11 17h9${circle(15.5, 7, 2.5)}${circle(8.5, 17, 2.5)}`,
  share: "M12 15V3.5M8 7l4-4 4 4M8 11H5v10h14V11h-3",
  shield: "M12 3l7.5 3v5.5c0 4.5-3 7.8-7.5 9.5-4.5-1.7-7.5-5-7.5-9.5V6zM9 12l2 2 4-4",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  up: "M5 15l7-7 7 7",
  video: "M3 6.5h12.5v11H3zM15.5 10.5L21 7.5v9l-5.5-3",
};

/** @typedef {keyof typeof paths} IconName */

const SVG = "http://www.w3.org/2000/svg";

/**
 * A decorative icon. Its control carries the name.
 * @param {IconName} name
 */
export function icon(name) {
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("d", paths[name]);
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.append(path);
  return svg;
}
