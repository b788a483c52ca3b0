# SPDX-License-Identifier: GPL-2.0-only
# libxml2 keeps a tree of 3 MB for each of xml2's documents.
source("meter.R")

path <- tempfile(fileext = ".xml")
cat("<feed>", strrep('<entry id="1"><title>News</title></entry>', 5000), "</feed>", file = path)
invisible(loadNamespace("xml2"))
loop(300, 10, function(i) xml2::xml_name(xml2::read_xml(path)))
