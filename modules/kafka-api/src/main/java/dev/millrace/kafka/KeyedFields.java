package dev.millrace.kafka;

/**
 * The primitives of a request that is read by hand, into hash tables that are made at their full size. The codec's own
 * readers grow them, which takes quadratic time over like keys, and cubic time over repeated ones.
 */
final class KeyedFields {
    private final RequestReader reader;
    private final boolean isFlexible;

    KeyedFields(RequestReader reader, Api api, short version) {
        this.reader = reader;
        this.isFlexible = api.requestHeaderHasTags(version);
    }

    int readCount() {
        return checked(isFlexible ? reader.readUnsignedVarint() - 1 : reader.readInt(), RequestReader.MAX_FIELDS);
    }

    String readName() {
        return reader.readString(
                checked(isFlexible ? reader.readUnsignedVarint() - 1 : reader.readShort(), Short.MAX_VALUE));
    }

    void skipTags() {
        if (isFlexible) {
            reader.skipTags();
        }
    }

    void countUnless(boolean isDistinct) {
        if (!isDistinct) {
            reader.countRepeat();
        }
    }

    private int checked(int length, int max) {
        if (length < 0 || length > Math.min(max, reader.remaining())) {
            throw new IllegalArgumentException(
                    "a length of " + length + ", with " + reader.remaining() + " bytes left");
        }
        return length;
    }
}
