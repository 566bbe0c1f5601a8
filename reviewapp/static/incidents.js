// The review screen's choice of incident. As a module it runs once, however often the screen is swapped.

// Enter hands the keys back, so that "i", a letter, Enter and "x" is a whole verdict.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.id !== "incident-choice") return;
  event.preventDefault();
  event.target.blur();
});
