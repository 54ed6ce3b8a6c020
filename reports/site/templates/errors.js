"use strict";

const errorData = JSON.parse(document.getElementById("error-data").textContent);

// Strings are appended as text nodes, so nothing in a corpus is read as HTML.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function sideElement({ name, text, note, rows }) {
  const lines = rows.map((row, place) =>
    element("tr", "", ...row.map((cell) => element(place ? "td" : "th", "", cell))),
  );
  const grid = rows.length ? [element("div", "scroll", element("table", "", ...lines))] : [];
  return element("div", "side", element("h4", "", name), element("p", "", text), ...grid, element("p", "notes", note));
}

function mistakeElement({ kind, summary, facts, sides }) {
  const tag = element("span", `tag ${kind.toLowerCase().replace(" ", "-")}`, kind);
  const details = element("details", "mistake", element("summary", "", tag, " ", summary, " ", element("small", "", facts)));
  const fill = () => details.append(element("div", "sides", ...sides.map((place) => sideElement(errorData.sides[place]))));
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

for (const browser of document.querySelectorAll(".errors")) {
  const rows = errorData.boards[browser.dataset.board];
  const choice = browser.querySelector("select");
  choice.append(...rows.map((row) => new Option(row.label)));
  const show = () => {
    const shown = rows[choice.selectedIndex].mistakes.map(mistakeElement);
    browser.querySelector(".mistakes").replaceChildren(...(shown.length ? shown : [element("p", "", "No errors to show.")]));
  };
  choice.addEventListener("change", show);
  show();
}
