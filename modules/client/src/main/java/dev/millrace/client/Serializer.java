package dev.millrace.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Function;

/**
 * Turns keys or values into bytes and back. It runs on the caller's thread, and never sees null: a missing key or value
 * stays missing. The built-in ones are safe for any thread, and write what Kafka's of the same name do.
 *
 * <p>Nothing is stored about the type. It is up to a topic's writers and readers to agree.
 */
public interface Serializer<T> {
    /** The array is read before {@code send} returns, and not kept. */
    byte[] toBytes(T value) throws IOException;

    /** May keep the array. Whatever it throws becomes the cause of an {@link UndecodableRecordException}. */
    T fromBytes(byte[] bytes) throws IOException;

    /** One direction of a serializer. */
    @FunctionalInterface
    interface Conversion<A, B> {
        /** Neither takes nor gives null. */
        B apply(A from) throws IOException;
    }

    /** From two functions: {@code Serializer.of(json::writeValueAsBytes, bytes -> json.readValue(bytes, Order.class))}. */
    static <T> Serializer<T> of(Conversion<? super T, byte[]> toBytes, Conversion<byte[], ? extends T> fromBytes) {
        return new Serializer<>() {
            @Override
            public byte[] toBytes(T value) throws IOException {
                return toBytes.apply(value);
            }

            @Override
            public T fromBytes(byte[] bytes) throws IOException {
                return fromBytes.apply(bytes);
            }
        };
    }

    /** The arrays themselves, with no copy. */
    static Serializer<byte[]> bytes() {
        return of(bytes -> bytes, bytes -> bytes);
    }

    /** UTF-8. Bytes that are not UTF-8 are refused, not replaced. Half a surrogate pair is written as {@code ?}. */
    static Serializer<String> strings() {
        return of(text -> text.getBytes(UTF_8), Serializer::decodeText);
    }

    /** Eight bytes, the most significant first. */
    static Serializer<Long> longs() {
        return of(number -> ByteBuffer.allocate(Long.BYTES).putLong(number).array(), Serializer::decodeLong);
    }

    /** A message's wire form, with no prefix of a schema registry: {@code Serializer.protobuf(Order.parser())}. */
    static <M extends MessageLite> Serializer<M> protobuf(Parser<M> parser) {
        return of(MessageLite::toByteArray, parser::parseFrom);
    }

    /** For a type that is stored as this one: {@code Serializer.strings().map(UUID::fromString, UUID::toString)}. */
    default <U> Serializer<U> map(Function<? super T, ? extends U> read, Function<? super U, ? extends T> write) {
        return of(value -> toBytes(write.apply(value)), bytes -> read.apply(fromBytes(bytes)));
    }

    private static String decodeText(byte[] bytes) throws IOException {
        String text = new String(bytes, UTF_8);
        // The strict decoder is slow, so it is asked only whether a replacement character was really written.
        if (text.indexOf('\uFFFD') >= 0) {
            try {
                UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes));
            } catch (IOException e) {
                throw new IOException("it is not UTF-8", e);
            }
        }
        return text;
    }

    private static Long decodeLong(byte[] bytes) throws IOException {
        if (bytes.length != Long.BYTES) {
            throw new IOException("a long has " + Long.BYTES + " bytes, not " + bytes.length);
        }
        return ByteBuffer.wrap(bytes).getLong();
    }
}
