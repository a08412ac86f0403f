// Written by lmreport. #import "values.typ": lmr, then write #lmr("analysis.name"). An unknown name is an error.
#let values = yaml("values.yml").lmr.values().first()

#let lmr(name) = {
  let markdown = name.split(".").fold(values, (found, key) => found.at(key))
  let open = ("*": false, "~": false, "^": false)
  for piece in markdown.matches(regex(`\\(.)|([*~^])|([^\\*~^]+)`.text)) {
    let (escaped, mark, words) = piece.captures
    if mark != none {
      open.at(mark) = not open.at(mark)
    } else {
      let shown = text(if escaped == none { words } else { escaped })
      if open.at("*") { shown = emph(shown) }
      if open.at("~") { sub(shown) } else if open.at("^") { super(shown) } else { shown }
    }
  }
}
