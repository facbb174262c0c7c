// Gives each cell its column's name, so that tables.css can stack a row where there is little room.
// Without this file a wide table scrolls sideways.

const FITS_A_PHONE = 2;

function visibleText(heading) {
  const copy = heading.cloneNode(true);
  for (const unseen of copy.querySelectorAll(".unseen")) unseen.remove();
  return copy.textContent.trim();
}

function nameColumns() {
  for (const table of document.querySelectorAll(".table > table")) {
    const names = [...table.querySelectorAll(":scope > thead th")].map(visibleText);
    if (names.length <= FITS_A_PHONE && !table.matches(".wordy")) continue;
    table.classList.add("stacks");
    for (const cell of table.querySelectorAll(":scope > tbody > tr > *")) {
      if (names[cell.cellIndex]) cell.dataset.column = names[cell.cellIndex];
      if (!cell.children.length && !cell.textContent.trim()) cell.replaceChildren();
    }
  }
}

nameColumns();
document.addEventListener("htmx:afterSwap", nameColumns);
document.addEventListener("htmx:historyRestore", nameColumns);
