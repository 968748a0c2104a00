// Makes elements. Text only ever becomes a text node, so nothing in a report can be markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) {
    if (child) element.append(child);
  }
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Sets what is between backticks as code.
 * @param {string} text
 */
export function prose(text) {
  const parts = text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? html("code", {}, part) : part));
  return html("span", {}, ...parts);
}

/** @typedef {{x: number, y: number}} Point */

/**
 * A curve with a head at its end. It leaves towards `early`, and arrives from `late`.
 * @param {string} style
 * @param {[Point, Point, Point, Point]} points
 */
export function arrow(style, [start, early, late, end]) {
  const degrees = (Math.atan2(end.y - late.y, end.x - late.x) * 180) / Math.PI;
  const curve = `M${start.x} ${start.y} C${early.x} ${early.y} ${late.x} ${late.y} ${end.x} ${end.y}`;
  return svg(
    "g",
    { class: `arrow ${style}` },
    svg("path", { class: "shaft", d: curve }),
    svg("path", {
      class: "head",
      d: "M0 0 L-9 -4.5 L-9 4.5 Z",
      transform: `translate(${end.x} ${end.y}) rotate(${degrees})`,
    }),
  );
}

/**
 * Scrolls `frame` alone. The browser's own way would move the page too.
 * @param {HTMLElement} frame
 * @param {Element} inner
 * @param {number} covered The height of a heading that sticks to the frame's top.
 */
export function reveal(frame, inner, covered = 0) {
  const outer = frame.getBoundingClientRect();
  const box = inner.getBoundingClientRect();
  if (box.top >= outer.top + covered && box.bottom <= outer.top + frame.clientHeight) return;
  frame.scrollTop += box.top - outer.top - (frame.clientHeight + covered) / 2;
}
