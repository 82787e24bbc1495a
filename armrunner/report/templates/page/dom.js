// What the other scripts share. Text enters the page only as text nodes.

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const data = JSON.parse(byId("data").textContent);
const MARKS = { p: ["✓", "pass"], f: ["✕", "fail"], e: ["!", "error"], "-": ["·", "not run"] };

function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== null && value !== false && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child || child === 0);
}

function plural(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function badge(index) {
  return el("span", { class: `badge arm-${index % 6}` }, data.arms[index].letter);
}

function armLabel(index) {
  return el("span", { class: "arm" }, badge(index), el("span", { class: "name" }, breakable(data.arms[index].name)));
}

function statusClass(mark) {
  return mark === "-" ? "pending" : MARKS[mark][1];
}

function notice(...text) {
  return el("p", { class: "card empty" }, text);
}
