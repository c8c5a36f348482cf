export function render({ model, el }) {
  const form = el.appendChild(document.createElement("div"))
  form.className = "boxes"
  const boxes = () => [...form.querySelectorAll("input")]

  function show() {
    // Boxes are rebuilt only when they differ, and one in use is left alone, so typing survives.
    if (boxes().map((box) => box.name).join() != model.fields.map(([name]) => name).join()) {
      const field = ([name, symbol]) =>
        `<label><span>${symbol}</span><input name="${name}" placeholder="free"></label>`
      form.innerHTML = model.fields.map(field).join("")
    }
    boxes().forEach((box, i) => box.matches(":focus") || (box.value = model.fields[i][2]))
  }

  form.addEventListener("change", () =>
    model.send_msg(Object.fromEntries(boxes().map((box) => [box.name, box.value]))),
  )
  model.on("fields", show)
  show()
}
