package dev.millrace.storage;

import dev.millrace.runtime.Loop;

/** What all the logs of a store share. */
record StoreParts(
        Loop loop,
        DataFolder folder,
        Sizes sizes,
        Journal journal,
        SlabCache cache,
        Changes changes,
        ColdReads reads) {}
