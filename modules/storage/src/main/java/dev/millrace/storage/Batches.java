package dev.millrace.storage;

import io.netty.buffer.ByteBuf;

/** Whole batches, back to back, and the offset after the last. Whoever is handed this releases {@code bytes}. */
public record Batches(ByteBuf bytes, long end) {}
