export function render({ model, el }) {
  const form = el.appendChild(document.createElement("div"))
  form.className = "boxes"
  const boxes = () => [...form.querySelectorAll("input")]
  let typing = null

  function show() {
    // Boxes are rebuilt only when they differ, and one being typed in is left alone.
    if (boxes().map((box) => box.name).join() != model.fields.map(([name]) => name).join()) {
      const field = ([name, symbol]) =>
        `<label><span>${symbol}</span><input name="${name}" placeholder="free"></label>`
      form.innerHTML = model.fields.map(field).join("")
    }
    boxes().forEach((box, i) => {
      if (box !== typing) box.value = model.fields[i][2]
    })
  }

  form.addEventListener("input", (event) => (typing = event.target))
  form.addEventListener("change", () => {
    typing = null
    model.send_msg(Object.fromEntries(boxes().map((box) => [box.name, box.value])))
  })
  model.on("fields", show)
  show()
}
