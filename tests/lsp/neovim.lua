-- Edits scale.glsl in a headless Neovim, whose init.lua is the manual's.
local function await(what, is_done)
  assert(vim.wait(120000, is_done, 20), what)
end

local function cursor_on(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(text) > 0, text)
end

local function dimmed_lines()
  return vim.iter(vim.fn.range(0, vim.fn.line("$") - 1))
    :filter(function(line)
      return #(vim.lsp.semantic_tokens.get_at_pos(0, line, 5) or {}) > 0
    end)
    :totable()
end

local function take_action(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title == title
    end,
  })
end

vim.cmd.edit("scale.glsl")
await("the half branch is dimmed", function()
  return vim.deep_equal(dimmed_lines(), { 14 })
end)

cursor_on("65504")
vim.cmd.normal("c$/* é😀 */ HALF_MAX);")
await("the half variants fail", function()
  return #vim.diagnostic.get(0) == 1
end)
local fault = vim.diagnostic.get(0)[1]
assert(fault.message:find("DTYPE = half"), fault.message)
assert(vim.fn.getline(fault.lnum + 1):sub(fault.col + 1, fault.end_col) == "HALF_MAX")
vim.cmd.undo()
await("the fault goes", function()
  return #vim.diagnostic.get(0) == 0
end)

take_action("Choose scale_half")
await("the other branch is dimmed", function()
  return vim.deep_equal(dimmed_lines(), { 16 })
end)

cursor_on("area(index")
vim.lsp.buf.definition()
await("the header opens", function()
  return vim.fn.expand("%:t") == "shapes.glslh" and vim.fn.getline("."):find("int area%(int")
end)

vim.cmd.edit("scale.glsl")
take_action("Show the SPIR-V of scale_half")
await("the SPIR-V opens", function()
  return vim.fn.search("OpCapability StorageBuffer16BitAccess") > 0
end)
