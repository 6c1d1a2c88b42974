// The ways to get a JVM's heap.
#pragma once

enum method_choice {
	METHOD_AUTO,
	METHOD_FORK,
	METHOD_PROTECT,
	METHOD_FREEZE,
	METHOD_JVM,
	METHOD_CORE
};
