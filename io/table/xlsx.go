package table

var xlsxFormats []format
