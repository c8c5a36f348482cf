// No frame replaces another sooner, so nothing can flash more than three times a second.
const FRAME_MS = 400

export function render({ model, el }) {
  el.innerHTML = `<div class="picture"></div>
    <div class="title"><span>${model.title}</span><button></button></div>
    <p class="about">${model.about}</p><p class="caption"></p>`
  const [picture, , , caption] = el.children
  const button = el.querySelector("button")
  let next = null
  let timer

  function rest() {
    clearTimeout(timer)
    next = null
    show("Play", model.still, "")
  }

  function show(action, drawing, words) {
    button.textContent = action
    button.setAttribute("aria-label", `${action} ${model.subject}`)
    picture.innerHTML = drawing
    caption.innerHTML = words
    el.classList.toggle("playing", Boolean(words))
  }

  function ask() {
    // It has no place on the screen once the visitor has gone to another page.
    if (!el.getClientRects().length) return rest()
    model.send_msg(next)
  }

  model.on("frame", () => {
    const { index, drawing, words, beats } = model.frame
    if (index !== next) return
    if (!drawing) return rest()
    show("Stop", drawing, words)
    next += 1
    timer = setTimeout(ask, beats * FRAME_MS)
  })
  button.addEventListener("click", () => {
    if (next !== null) return rest()
    next = 0
    ask()
  })
  rest()
}
