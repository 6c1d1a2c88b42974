#include "os/elf/exports.h"

#include <elf.h>
#include <string.h>

#define MAX_DYNAMIC_ENTRIES 256
#define MAX_CHAIN_LENGTH 4096
#define MAX_NAME_SIZE 128

struct tables {
	const struct library *library;
	const struct memory *memory;
	uint64_t symbols, strings, hash, gnu_hash;
};

static uint32_t word_at(const struct tables *tables, uint64_t table, uint64_t index)
{
	uint32_t word = 0;
	memory_peek(tables->memory, table + index * sizeof(word), &word, sizeof(word));
	return word;
}

static uint64_t address_if_named(const struct tables *tables, uint32_t index, const char *name)
{
	Elf64_Sym symbol;
	char found[MAX_NAME_SIZE];
	size_t size = strlen(name) + 1;
	bool same = size <= sizeof(found) &&
		    memory_peek(tables->memory, tables->symbols + index * sizeof(symbol), &symbol,
				sizeof(symbol)) &&
		    symbol.st_shndx &&
		    memory_peek(tables->memory, tables->strings + symbol.st_name, found, size) &&
		    memcmp(found, name, size) == 0;
	return same ? tables->library->bias + symbol.st_value : 0;
}

// Four words, a Bloom filter, the buckets, then each symbol's hash, whose low bit ends a chain.
static uint64_t find_by_gnu_hash(const struct tables *tables, const char *name)
{
	uint32_t hash = 5381;
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	uint64_t table = tables->gnu_hash, bucket_count = word_at(tables, table, 0),
		 first = word_at(tables, table, 1);
	uint64_t buckets = 4 + 2ULL * word_at(tables, table, 2), address = 0;
	uint32_t index = bucket_count ? word_at(tables, table, buckets + hash % bucket_count) : 0;
	for (int i = 0; index && i < MAX_CHAIN_LENGTH && !address; i++) {
		address = address_if_named(tables, index, name);
		index = word_at(tables, table, buckets + bucket_count + index - first) & 1
				? 0
				: index + 1;
	}
	return address;
}

// Two counts, the buckets, then each symbol's successor.
static uint64_t find_by_hash(const struct tables *tables, const char *name)
{
	uint32_t hash = 0;
	for (const char *at = name; *at; at++) {
		hash = (hash << 4) + (uint8_t)*at;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	uint64_t bucket_count = word_at(tables, tables->hash, 0), address = 0;
	uint32_t index = bucket_count ? word_at(tables, tables->hash, 2 + hash % bucket_count) : 0;
	for (int i = 0; index && i < MAX_CHAIN_LENGTH && !address; i++) {
		address = address_if_named(tables, index, name);
		index = word_at(tables, tables->hash, 2 + bucket_count + index);
	}
	return address;
}

uint64_t exports_find(const struct library *library, const struct memory *memory, const char *name)
{
	struct tables tables = { .library = library, .memory = memory };
	Elf64_Dyn entries[MAX_DYNAMIC_ENTRIES] = { 0 };
	memory_peek(memory, library->dynamic, entries, sizeof(entries));
	for (const Elf64_Dyn *entry = entries;
	     entry < entries + MAX_DYNAMIC_ENTRIES && entry->d_tag; entry++) {
		// glibc relocates these in place, and musl does not.
		uint64_t address =
			entry->d_un.d_ptr + (entry->d_un.d_ptr < library->bias ? library->bias : 0);
		if (entry->d_tag == DT_SYMTAB)
			tables.symbols = address;
		else if (entry->d_tag == DT_STRTAB)
			tables.strings = address;
		else if (entry->d_tag == DT_HASH)
			tables.hash = address;
		else if (entry->d_tag == DT_GNU_HASH)
			tables.gnu_hash = address;
	}
	return tables.gnu_hash ? find_by_gnu_hash(&tables, name) : find_by_hash(&tables, name);
}
