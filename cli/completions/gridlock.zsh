#compdef gridlock
# Completes gridlock's commands, options, scenarios, lessons and codes. The program itself says what may come next.

local -a offered=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
local result=1
compadd -- ${offered:#:files} && result=0
((${offered[(Ie):files]})) && _files && result=0
return result
