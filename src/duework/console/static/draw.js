// Puts a view's sections on the page, and keeps the keyboard's place among them.

const main = document.querySelector("main");

/** Describes a control, so that its successor can be found after a redraw. An action's `name` is what it acts on. */
export const markOf = (node) => ({ label: node.ariaLabel ?? node.hash ?? node.textContent, target: node.name });

export const focusMark = () => (main.contains(document.activeElement) && document.activeElement !== main ? markOf(document.activeElement) : null);

/** Focuses the same control, or else another action on the same thing, as Resume is after Pause. */
export function refocus(mark) {
  const controls = mark ? [...main.querySelectorAll("a, button, input, summary")] : [];
  const same = controls.find((node) => markOf(node).label === mark.label) ?? controls.find((node) => node.name && node.name === mark.target);
  (same ?? main).focus({ preventScroll: true });
}

function textNodes() {
  const [walker, nodes] = [document.createTreeWalker(main, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

/** Returns a function that selects the same text again, if a redraw has replaced it. */
function keepSelection() {
  const range = !getSelection().isCollapsed && getSelection().getRangeAt(0);
  const selected = range ? textNodes().filter((node) => range.intersectsNode(node)) : [];
  if (!selected.length) return () => {};
  const [first, last] = [selected[0], selected.at(-1)];
  const [from, to] = [first === range.startContainer ? range.startOffset : 0, last === range.endContainer ? range.endOffset : last.length];
  const alike = ({ data }) => textNodes().filter((node) => node.data === data);
  const places = [first, last].map((node) => alike(node).indexOf(node));
  return () => {
    if (first.isConnected && last.isConnected) return;
    const [start, end] = [first, last].map((node, n) => alike(node)[places[n]]);
    if (start && end) getSelection().setBaseAndExtent(start, from, end, to);
  };
}

/** Replaces only the sections that changed, so that what is being typed in another is kept. */
export function draw(sections) {
  const focused = focusMark();
  const reselect = keepSelection();
  const old = [...main.children];
  old.slice(sections.length).forEach((section) => section.remove());
  sections.forEach((section, position) => {
    const before = old[position];
    if (!before) return main.append(section);
    const wereOpen = [...before.querySelectorAll("details")].map((node) => node.open);
    section.querySelectorAll("details").forEach((node, n) => (node.open = Boolean(wereOpen[n])));
    if (!section.isEqualNode(before)) before.replaceWith(section);
  });
  if (focused && !main.contains(document.activeElement)) refocus(focused);
  reselect();
}
