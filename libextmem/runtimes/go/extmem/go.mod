module extmem

go 1.19
