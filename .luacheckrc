-- Policies see Lua 5.4 less the parts that the sandbox leaves out.
std = "lua54"
not_globals = {
  "collectgarbage", "coroutine", "debug", "dofile", "getmetatable", "io", "load", "loadfile", "os",
  "package", "pcall", "setmetatable", "warn", "xpcall",
  "math.random", "math.randomseed", "string.dump",
}
max_line_length = 100
