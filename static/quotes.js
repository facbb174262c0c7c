// Offers to quote the words that are selected in a redline. Without it, one pastes them into the comment's form.

(() => {
  const button = Object.assign(document.createElement("button"), {
    type: "button",
    className: "button primary quote-button",
    textContent: "Comment on this",
    hidden: true,
  });
  document.body.append(button);
  let selected;

  document.addEventListener("selectionchange", () => {
    const selection = getSelection();
    const range = selection.isCollapsed ? null : selection.getRangeAt(0);
    const sheet = range?.startContainer.parentElement?.closest(".sheet");
    const passages = [...(sheet?.querySelectorAll(".passage") ?? [])].filter((each) => range.intersectsNode(each));
    // Passage by passage, which leaves out the comments that stand between them.
    const pieces = passages.map((passage) => [passage.id, wordsWithin(range, passage)]).filter(([, words]) => words);
    if (!pieces.length || !document.getElementById("comment-form")) {
      button.hidden = document.activeElement !== button;
      return;
    }
    selected = { near: pieces[0][0], quote: pieces.map(([, words]) => words).join(" ") };
    const box = [...range.getClientRects()].findLast((each) => each.width) ?? range.getBoundingClientRect();
    button.hidden = false;
    button.style.top = `${box.bottom + scrollY + 6}px`;
    button.style.left = `${Math.max(8, Math.min(box.left, innerWidth - button.offsetWidth - 24)) + scrollX}px`;
  });

  function wordsWithin(range, passage) {
    const part = document.createRange();
    part.selectNodeContents(passage);
    if (passage.contains(range.startContainer)) part.setStart(range.startContainer, range.startOffset);
    if (passage.contains(range.endContainer)) part.setEnd(range.endContainer, range.endOffset);
    return part.toString().trim();
  }

  // A click would otherwise clear the selection first.
  button.addEventListener("mousedown", (event) => event.preventDefault());
  button.addEventListener("click", () => {
    const { quote, near, text } = document.getElementById("comment-form").elements;
    quote.value = selected.quote.slice(0, quote.maxLength);
    near.value = selected.near;
    text.focus();
    button.hidden = true;
  });
})();
