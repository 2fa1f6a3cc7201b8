// Builds elements, and brings a live tree up to date with a fresh one. Strings only ever become
// text nodes or attribute values.

/** @typedef {Record<string, string | number | boolean | null | undefined | Function>} Attributes */

/** The handlers that an element may have. They must find it through `currentTarget`. */
const HANDLERS = ["onclick", "onpointermove", "onpointerleave", "onkeydown", "onblur"];

/** @param {Child} child @returns {(Node | string)[]} */
function flatten(child) {
  if (Array.isArray(child)) return child.flatMap(flatten);
  return child ? [child] : [];
}

/** @param {Element} element @param {Attributes} attributes @param {Child} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) Reflect.set(element, name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value || value === 0 || value === "") element.setAttribute(name, String(value));
  }
  element.append(...flatten(children));
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Nodes of one identity can stand for each other.
 * @param {Node} node
 */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute("data-key") ?? node.classList[0]}`;
}

/** @param {Node} live @param {Node} fresh */
function patchNode(live, fresh) {
  if (!(live instanceof Element && fresh instanceof Element)) {
    if (live.nodeValue !== fresh.nodeValue) live.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of live.getAttributeNames()) {
    // Whether a <details> is open is up to the reader.
    if (!fresh.hasAttribute(name) && name !== "open") live.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (live.getAttribute(name) !== value) live.setAttribute(name, value);
  }
  for (const name of HANDLERS) Reflect.set(live, name, Reflect.get(fresh, name));
  patchChildren(live, fresh);
}

/** @param {Element} live @param {Element} fresh */
function patchChildren(live, fresh) {
  const spare = [...live.childNodes];
  const wanted = [...fresh.childNodes].map((node) => {
    const sought = identity(node);
    const index = spare.findIndex((candidate) => identity(candidate) === sought);
    if (index < 0) return node;
    const [kept] = spare.splice(index, 1);
    patchNode(kept, node);
    return kept;
  });
  for (const node of spare) node.remove();
  wanted.forEach((node, index) => {
    if (live.childNodes[index] !== node) live.insertBefore(node, live.childNodes[index] ?? null);
  });
}

/**
 * Makes `content` the children of `live`, reusing its nodes so that focus, typed text and scroll
 * positions survive.
 * @param {Element} live @param {Child} content
 */
export function patch(live, content) {
  const focused = document.activeElement;
  patchChildren(live, html("div", {}, content));
  // A node that is moved loses the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
}
