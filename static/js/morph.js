// Makes a part of the page like a fresh copy of it. Nodes that stay keep their focus, selection and place on screen.
function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);

  // HTMX reads a link's address once, so a link to somewhere else is another node.
  const identity = (child) => `${child.nodeName} ${child.id ?? ""} ${child.getAttribute?.("href") ?? ""}`;
  const unused = Map.groupBy(node.childNodes, identity);
  const children = [...fresh.childNodes].map((wanted) => {
    const kept = unused.get(identity(wanted))?.shift();
    if (kept) morph(kept, wanted);
    return kept ?? wanted;
  });
  for (const child of [...unused.values()].flat()) child.remove();

  // Elements first: white space that came in between would make those behind it move.
  place(node, children.filter((child) => child.nodeType === Node.ELEMENT_NODE), node.children);
  children.reduceRight((next, child) => {
    if (child.nodeType !== Node.ELEMENT_NODE && (child.parentNode !== node || child.nextSibling !== next)) node.insertBefore(child, next);
    return child;
  }, null);
}

function place(parent, wanted, present) {
  wanted.forEach((child, position) => present[position] === child || parent.insertBefore(child, present[position] ?? null));
}
