module subject

go 1.19

require extmem v0.0.0

replace extmem => ../../../../libextmem/runtimes/go/extmem
