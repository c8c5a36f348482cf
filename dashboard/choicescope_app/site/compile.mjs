// node compile.mjs PYODIDE FOLDER: put bytecode, without docstrings, beside each Python file.
import { pathToFileURL } from "node:url"

const [pyodide, folder] = process.argv.slice(2)
const { loadPyodide } = await import(pathToFileURL(`${pyodide}/pyodide.mjs`))
// The columns that a traceback would underline take up a tenth of the bytecode.
const python = await loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } })
python.mountNodeFS("/site", folder)
// No file's time goes into the bytecode, so the same source always gives the same site.
const compiled = python.runPython(`
from compileall import compile_dir
from py_compile import PycInvalidationMode as Mode

compile_dir("/site", ddir="/", quiet=1, legacy=True, optimize=2, invalidation_mode=Mode.UNCHECKED_HASH)
`)
process.exitCode = compiled ? 0 : 1
