// What an index has of each part of an open heap. It has no value of any object.
#pragma once

#include "analysis/graph/id_index.h"
#include "analysis/graph/referrers.h"
#include "analysis/index/transfer.h"
#include "analysis/passes/ways.h"

// To be read, a graph has only its file, just opened, and its crew and allowance. The other parts
// have only their graph.
void transfer_graph(struct transfer *transfer, void *part);
void transfer_tree(struct transfer *transfer, void *part);
void transfer_ways(struct transfer *transfer, void *part); // to all, with their shapes
void transfer_ids(struct transfer *transfer, void *part);
void transfer_referrers(struct transfer *transfer, void *part);
