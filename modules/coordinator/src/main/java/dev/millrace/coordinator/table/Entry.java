package dev.millrace.coordinator.table;

import com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;

/** A record of an internal topic. With no value, it deletes its key. */
public record Entry(ByteString key, @Nullable ByteString value) {}
