package dev.millrace.coordinator.stored;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.Offset;
import dev.millrace.coordinator.table.Entry;
import dev.millrace.proto.PartitionId;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class StoredOffsetTest {
    private static final PartitionId PARTITION = new PartitionId(new UUID(0x11, 0x22), 2);

    @Test
    void theLayoutIsKafkas() {
        Entry entry = new StoredOffset("t", PARTITION, new Offset(7, 3, "m"), 0x1234).toEntry("g");

        assertThat(hex(entry.key())).isEqualTo("0001" + "000167" + "000174" + "00000002");
        assertThat(hex(entry.value()))
                .isEqualTo("0004" + "0000000000000007" + "00000003" + "026d" + "0000000000001234" + "010010"
                        + "00000000000000110000000000000022");
    }

    @Test
    void metadataOfAnyLengthComesBack() {
        for (int length : List.of(0, 126, 127, 128, 16_382, 16_383, 32_767)) {
            var stored = new StoredOffset("orders", PARTITION, new Offset(7, -1, "m".repeat(length)), 5);

            assertThat(StoredOffset.read(stored.toEntry("grüppe"))).isEqualTo(stored);
        }
    }

    @Test
    void noGroupsPrefixCoversAnothersKeys() {
        assertThat(StoredOffset.key("ab", "t", 0).startsWith(StoredOffset.prefix("a")))
                .isFalse();
    }

    private static String hex(ByteString bytes) {
        return HexFormat.of().formatHex(bytes.toByteArray());
    }
}
