export function render({ model, el }) {
  const menu = model.look == "menu"
  const group = document.createElement(menu ? "select" : "fieldset")
  group.className = model.look
  group.name = model.setting
  group.setAttribute("aria-label", model.caption)
  const type = model.multiple ? "checkbox" : "radio"
  const on = menu ? "selected" : "checked"
  const choices = () => [...group.querySelectorAll("input, option")]
  const choice = (label) =>
    menu
      ? `<option>${label}</option>`
      : `<label><input type="${type}" name="${model.setting}">${label}</label>`

  // Firefox before 121 cannot style a label by its input.
  function mark() {
    for (const label of group.querySelectorAll("label")) {
      label.classList.toggle("checked", label.control.checked)
    }
  }

  function show() {
    choices().forEach((each, i) => (each[on] = model.checked.includes(i)))
    mark()
  }

  function build() {
    group.innerHTML = model.labels.map(choice).join("")
    show()
  }

  group.addEventListener("change", () =>
    model.send_msg(choices().flatMap((each, i) => (each[on] ? [i] : []))),
  )
  group.addEventListener("change", mark)
  model.on("labels", build)
  model.on("checked", show)
  build()
  el.append(group)
  el.insertAdjacentHTML("beforeend", model.help)
  el.classList.toggle("explained", Boolean(model.help))
}
