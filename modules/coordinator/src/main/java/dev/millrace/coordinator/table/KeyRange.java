package dev.millrace.coordinator.table;

import static dev.millrace.runtime.KeyValueStore.ORDER;

import com.google.protobuf.ByteString;

/** The keys that have the prefix and are not below {@code start}. */
record KeyRange(ByteString prefix, ByteString start) {
    private static final ByteString ZERO = ByteString.copyFrom(new byte[1]);

    /** Those past a key; all, if that is empty. */
    static KeyRange after(ByteString prefix, ByteString after) {
        return new KeyRange(prefix, after.isEmpty() || ORDER.compare(after, prefix) < 0 ? prefix : after.concat(ZERO));
    }

    /** The least key above all that have the prefix, which holds some byte other than 0xff. */
    static ByteString endOf(ByteString prefix) {
        int last = prefix.size() - 1;
        while (prefix.byteAt(last) == -1) {
            last--;
        }
        byte[] end = prefix.substring(0, last + 1).toByteArray();
        end[last]++;
        return ByteString.copyFrom(end);
    }

    boolean isEmpty() {
        return !start.startsWith(prefix);
    }
}
