// Keyboard shortcuts for the review queue. Each stands for a link or button that Tab reaches too.

const shortcutsOn = () => localStorage.getItem("shortcuts") !== "off";

function showShortcuts() {
  document.documentElement.classList.toggle("shortcuts", shortcutsOn());
  for (const help of document.querySelectorAll("[data-keys]")) {
    help.hidden = false;
    help.querySelector("input").checked = shortcutsOn();
  }
}

function moveFocus(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.indexOf(document.activeElement);
  rows[Math.max(0, Math.min(rows.length - 1, at + step))]?.focus();
}

showShortcuts();
document.addEventListener("htmx:afterSettle", showShortcuts);

document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-keys]")) {
    localStorage.setItem("shortcuts", target.checked ? "on" : "off");
    showShortcuts();
  }
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    target.form?.requestSubmit();
    return;
  }
  const typing = target.matches("input:not([type=checkbox]), textarea, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !shortcutsOn() || !/^[a-z]$/.test(key)) {
    return;
  }
  if (key === "j" || key === "k") {
    moveFocus(key === "j" ? 1 : -1);
  } else if (!event.repeat) {
    document.querySelector(`[data-key="${key}"]`)?.click();
  }
});
