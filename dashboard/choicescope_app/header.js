export function render({ model, el }) {
  el.innerHTML = `<header><h1>choice<span>scope</span></h1><nav aria-label="Pages"></nav>
    <div class="lectern">
      <div class="presets"><span aria-hidden="true"></span>
        <select aria-label="Presets"><option value="" hidden>Presets</option></select></div>
      <button name="pin" title="Leave a dotted copy of each curve where it is now">Pin</button>
      <button name="reset" title="Put every setting back to its default">Reset</button>
      <button name="large" title="Larger text, for a projector">Large type</button>
    </div></header>
    <p class="notice" role="alert"><span></span><button name="dismiss">Dismiss</button></p>`
  const find = (selector) => el.querySelector(selector)
  let lost = false

  for (const page of model.pages) {
    const link = find("nav").appendChild(document.createElement("a"))
    link.textContent = page[0].toUpperCase() + page.slice(1)
    link.dataset.page = page
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey || lost) return
      event.preventDefault()
      go(link)
    })
  }
  for (const button of el.querySelectorAll("button")) {
    button.addEventListener("click", () => (lost ? location.reload() : model.send_msg([button.name])))
  }

  function say(words) {
    find(".notice").hidden = !words
    find(".notice span").textContent = words
  }

  let last
  function show() {
    const { page, pinned, large, notice } = model.shown
    // A slider changes only the link, and must not restyle the page.
    const now = JSON.stringify([page, pinned, large, notice])
    if (now == last) return
    last = now
    for (const link of find("nav").children) {
      link.setAttribute("aria-current", "page")
      if (link.dataset.page != page) link.removeAttribute("aria-current")
    }
    find("[name=pin]").setAttribute("aria-pressed", pinned)
    find("[name=large]").setAttribute("aria-pressed", large)
    document.documentElement.classList.toggle("large", large)
    for (const section of document.querySelectorAll("main > section")) {
      section.hidden = section.id != page
    }
    say(notice)
  }

  Bokeh.documents[0].on_event("connection_lost", () => {
    lost = true
    say("The connection to choicescope was lost. Reloading keeps your settings, but not an upload.")
    find("[name=dismiss]").textContent = "Reload"
  })
  window.addEventListener("popstate", () => lost && location.reload())
  const go = keepHistory(model, find("nav").children)
  offerPresets(model, find(".presets"))
  dropStrayClicks(model)
  window.addEventListener("keydown", closeHelp)
  model.on("shown", show)
  show()
}

function closeHelp(event) {
  const [focused] = event.composedPath()
  if (event.key == "Escape" && focused.matches(".help")) focused.blur()
}

const pageOf = ({ search }) => new URLSearchParams(search).get("page") ?? "explore"

// A change of place adds an entry. Any other change rewrites the present one.
function keepHistory(model, links) {
  let written = model.shown
  let moves = 0
  let timer

  function write(method) {
    history[method](written.entry, "", written.query ? `?${written.query}` : location.pathname)
    for (const link of links) {
      const query = new URLSearchParams(written.query)
      query.set("page", link.dataset.page)
      link.href = `?${query}`
    }
  }

  model.on("shown", () => {
    const { shown } = model
    // What was on its way at Back or a page's link belongs to the entry that was left.
    if (shown.moves < moves) return
    clearTimeout(timer)
    if (shown.place != written.place && shown.moves == written.moves) {
      write("replaceState")
      written = shown
      write("pushState")
    } else {
      written = shown
      // Browsers limit how often the address may change: Safari to 100 times in 30 s.
      timer = setTimeout(() => write("replaceState"), 300)
    }
  })
  window.addEventListener("popstate", ({ state }) => {
    clearTimeout(timer)
    moves += 1
    written = { ...written, entry: state, query: location.search.slice(1), page: pageOf(location) }
    model.send_msg(["return", location.search.slice(1), state ?? {}])
  })
  write("replaceState")

  // The entry is added at the click, since Back may come before a slow page does.
  return ({ dataset: { page }, search }) => {
    if (page == written.page) return
    clearTimeout(timer)
    write("replaceState")
    written = { ...written, page, query: search.slice(1) }
    write("pushState")
    moves += 1
    model.send_msg(["page", page])
  }
}

// The menu lies unseen over its label, which unlike a menu can wrap a long name.
function offerPresets(model, { children: [label, menu] }) {
  let typing = false
  let applied

  function display(name) {
    menu.value = name
    label.textContent = name || "Presets"
    label.className = name && "named"
  }

  menu.append(...model.presets.map((name) => new Option(name)))
  // A closed menu changes with each arrow or letter. Those only look, and Enter chooses.
  for (const type of ["keydown", "keypress"]) {
    menu.addEventListener(type, (event) => {
      if (event.key == "Enter" && menu.value != applied) {
        event.preventDefault()
        model.send_msg(["preset", menu.value])
      }
      typing = event.key != "Enter"
      setTimeout(() => (typing = false))
    })
  }
  menu.addEventListener("change", () => {
    display(menu.value)
    if (!typing) model.send_msg(["preset", menu.value])
  })
  for (const type of ["blur", "pointerdown"]) menu.addEventListener(type, () => display(applied))

  function show() {
    if (model.shown.preset !== applied) display((applied = model.shown.preset))
  }
  model.on("shown", show)
  show()
}

// If the first half of a double click changes the place, the second would hit something unseen.
function dropStrayClicks(model) {
  let begun
  function check(event) {
    if (event.detail < 2) begun = model.shown.place
    if (begun == model.shown.place) return
    event.preventDefault()
    event.stopPropagation()
  }
  for (const type of ["mousedown", "click"]) window.addEventListener(type, check, { capture: true })
}
