// An interpreter with a register machine and boxed values.
package main

import (
	lua "github.com/yuin/gopher-lua"

	"pinned/sample"
)

const script = `
local function queens(n, row, columns)
  if row > n then return 1 end
  local found = 0
  for column = 1, n do
    local free = true
    for earlier = 1, row - 1 do
      local other = columns[earlier]
      if other == column or math.abs(other - column) == row - earlier then free = false break end
    end
    if free then columns[row] = column found = found + queens(n, row + 1, columns) end
  end
  return found
end

local Account = {}
Account.__index = Account
function Account:deposit(amount) self.balance = self.balance + amount end

local accounts, total = {}, 0
for i = 1, 400000 do
  local name = "account" .. (i * 7919 % 5003)
  accounts[name] = accounts[name] or setmetatable({balance = 0}, Account)
  accounts[name]:deposit(i * 0.25)
end
for _, account in pairs(accounts) do total = total + account.balance end
print(queens(9, 1, {}), total)
`

func main() {
	state := lua.NewState()
	defer state.Close()
	sample.Check(state.DoString(script))
}
