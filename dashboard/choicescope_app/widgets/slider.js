const PROBLEM_MS = 5000

export function render({ model, el }) {
  el.innerHTML = `<span><label for="handle" id="caption">${model.caption}</label>${model.help}</span>
    <input type="text" aria-labelledby="caption" inputmode="${model.keypad}" autocomplete="off">
    <input type="range" id="handle" name="${model.setting}" max="${model.labels.length - 1}">
    <small class="problem" role="alert"></small>`
  const [field, handle] = el.querySelectorAll("input")
  const problem = el.querySelector("small")
  let awaited = 0
  let waiting = null
  let timer

  function label(text) {
    field.value = text
    handle.setAttribute("aria-valuetext", text)
  }

  function send(move) {
    waiting = move
    if (model.shown.answered < awaited) return
    awaited = model.shown.answered + 1
    waiting = null
    model.send_msg(move)
  }

  function show() {
    if (model.shown.answered < awaited) return
    if (waiting !== null) return send(waiting)
    handle.value = model.shown.stop
    label(model.shown.label)
    problem.textContent = model.shown.problem
    clearTimeout(timer)
    if (model.shown.problem) timer = setTimeout(() => (problem.textContent = ""), PROBLEM_MS)
  }

  const restore = () => label(model.shown.label)

  handle.addEventListener("input", () => {
    label(model.labels[handle.valueAsNumber])
    send(handle.valueAsNumber)
  })
  field.disabled = !model.keypad
  field.addEventListener("focus", () => field.select())
  field.addEventListener("change", () => (field.value.trim() ? send(field.value) : restore()))
  field.addEventListener("keydown", ({ key }) => key == "Escape" && restore())
  model.on("shown", show)
  show()
}
