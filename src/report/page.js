"use strict";
const picture = document.getElementById("picture");
const zoomOut = document.getElementById("zoom-out");

function zoomTo(target) {
	for (const cell of picture.querySelectorAll(".zoomed"))
		cell.classList.remove("zoomed", "above");
	for (let cell = target; cell !== picture; cell = cell.parentElement) {
		cell.classList.add("zoomed");
		cell.classList.toggle("above", cell !== target);
	}
	zoomOut.disabled = target === picture || target.parentElement === picture;
}

function describe(event) {
	const button = event.target.closest("button");
	if (button)
		document.getElementById("pointed").textContent = button.title;
}

picture.addEventListener("click", event => {
	const button = event.target.closest("button");
	if (button)
		zoomTo(button.parentElement);
});
picture.addEventListener("mouseover", describe);
picture.addEventListener("focusin", describe);
zoomOut.addEventListener("click", () => zoomTo(picture));
