// Building elements. A string always becomes text, never markup.

export function el(spec, properties = {}, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (/^(aria-|data-|role$|list$)/.test(name)) node.setAttribute(name, value);
    else node[name] = value;
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

/** Leaves the node alone when nothing changed, which keeps a selection and saves a layout. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Radio buttons that look like tabs, from [value, label] pairs. */
export function segments(label, options, chosen, onChoose) {
  const name = `segments-${Math.random()}`;
  const button = ([value, text]) => {
    const onchange = () => onChoose(value);
    const input = el("input", { type: "radio", name, value, checked: value === chosen, onchange });
    return el("label", {}, input, el("span", {}, text));
  };
  return el(".segments", { role: "radiogroup", "aria-label": label }, options.map(button));
}

export function menu(label, options, chosen, onChoose = () => {}) {
  const node = el("select", { "aria-label": label, onchange: () => onChoose(node.value) });
  return setOptions(node, options, chosen);
}

export function setOptions(select, options, chosen) {
  const option = ([value, text]) => el("option", { value, selected: value === chosen }, text);
  return fill(select, options.map(option));
}
