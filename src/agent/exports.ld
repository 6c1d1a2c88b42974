/* Puts the exported symbols among the writable data, for exports.c. It needs GNU ld. */
SECTIONS {
	.dynsym : {
		HIDDEN(exports_start = .);
		*(.dynsym)
		HIDDEN(exports_end = .);
	}
} INSERT AFTER .data;
