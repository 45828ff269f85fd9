-- One request in 25 has the synthetic prompt of -p. It is not streamed, so that Throng's TTFT and the
-- simulator's are both of the other requests only.
local short = ("word "):rep(256)

User("Short", { weight = 24 }):task(function(self)
  self.llm:complete({ prompt = short })
end)

User("Long", { weight = 1 }):task(function(self)
  self.llm:complete({ stream = false })
end)
