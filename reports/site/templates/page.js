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

function showDifference(box, { pairs }) {
  const [first, second] = [...box.querySelectorAll("select")].map((choice) => choice.selectedIndex);
  const output = box.querySelector("output");
  if (first === second) return void (output.value = "Choose two different rows.");
  // Each pair is stored once, as the lower row less the higher.
  const [gap, low, high, p, significant] = pairs[Math.max(first, second)][Math.min(first, second)];
  const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}`;
  const [difference, from, to] = (first > second ? [gap, low, high] : [-gap, -high, -low]).map(signed);
  const verdict = significant ? "significant" : "not significant";
  output.value = `${difference} points (95%: ${from} to ${to}), ${p}: ${verdict} as a single test.`;
}
for (const box of document.querySelectorAll(".versus")) {
  const data = JSON.parse(box.querySelector("script").textContent);
  box.querySelectorAll("select").forEach((choice, position) => {
    choice.append(...data.names.map((name) => new Option(name)));
    choice.selectedIndex = position;
  });
  box.addEventListener("change", () => showDifference(box, data));
  showDifference(box, data);
}

async function copy(button) {
  const text = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(text);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}
for (const button of document.querySelectorAll(".copy")) button.addEventListener("click", () => copy(button));

// On GitHub Pages, the page's address tells the repository's.
if (location.hostname.endsWith(".github.io")) {
  const [owner, name] = [location.hostname.split(".")[0], location.pathname.split("/")[1]];
  document.getElementById("repository").href = `https://github.com/${owner}/${name}`;
}
