package dev.millrace.storage;

import dev.millrace.proto.DiskHealth;

/**
 * The volume that holds a store, at the last reading.
 *
 * @param path the folder in {@code log.dirs}, as an absolute path
 * @param totalBytes -1 if it is not known
 */
public record Volume(String path, DiskHealth health, long totalBytes, long usableBytes) {}
