"use strict";

// Without scripts, every view stands on one long page.
document.documentElement.classList.add("scripted");

const menuButton = document.querySelector(".menu");
menuButton.addEventListener("click", () => {
  menuButton.ariaExpanded = String(menuButton.ariaExpanded !== "true");
});
document.getElementById("menu").addEventListener("click", () => (menuButton.ariaExpanded = "false"));

function showView() {
  const target = document.getElementById(location.hash.slice(1));
  const current = target?.closest(".view") ?? document.getElementById("overview");
  for (const view of document.querySelectorAll(".view")) view.hidden = view !== current;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${current.id}` ? "page" : null;
  }
  if (target && target !== current) target.scrollIntoView();
  else scrollTo(0, 0);
}
addEventListener("hashchange", showView);
showView();

function sortBy(heading) {
  const table = heading.closest("table");
  const order = { ascending: "descending", descending: "ascending" }[heading.ariaSort] ?? heading.dataset.first;
  for (const other of heading.parentElement.cells) other.ariaSort = other === heading ? order : null;
  const sign = order === "ascending" ? 1 : -1;
  const compare = "text" in heading.dataset ? (a, b) => a.localeCompare(b) : (a, b) => a - b;
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex].dataset.value);
    // A row without a value comes last in either order.
    return a === undefined || b === undefined ? (a === undefined) - (b === undefined) : sign * compare(a, b);
  });
  table.tBodies[0].append(...rows);
}
for (const heading of document.querySelectorAll("th[data-first]")) {
  heading.addEventListener("click", () => sortBy(heading));
}
