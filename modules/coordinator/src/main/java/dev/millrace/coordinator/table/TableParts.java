package dev.millrace.coordinator.table;

import dev.millrace.runtime.Loop;
import java.util.function.BooleanSupplier;

/** What all of a node's tables share. */
record TableParts(Loop loop, Store store, Backlog backlog, BooleanSupplier hearsController) {}
