package dev.millrace.runtime.real;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.millrace.runtime.KeyValueStore;
import dev.millrace.runtime.KeyValueStores.NoRoomException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.CompressionType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.RocksObject;
import org.rocksdb.Slice;
import org.rocksdb.Status;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** One RocksDB database with no write-ahead log: a crash loses its two write buffers, and so only its latest writes. */
final class RocksStore implements KeyValueStore {
    private static final long MIB = 1 << 20;
    private static final long WRITE_BUFFER_BYTES = 8 * MIB;
    private static final long CACHE_BYTES = 32 * MIB;

    /** Native objects, the newest first. */
    private final Deque<RocksObject> owned = new ArrayDeque<>();

    private final WriteOptions unlogged = own(new WriteOptions()).setDisableWAL(true);
    private final RocksDB db;

    RocksStore(Path folder) throws IOException {
        try {
            db = own(RocksDB.open(options(), folder.toString()));
        } catch (RocksDBException e) {
            close();
            throw translate(e);
        }
    }

    private Options options() {
        return own(new Options())
                .setCreateIfMissing(true)
                .setWriteBufferSize(WRITE_BUFFER_BYTES)
                .setMaxWriteBufferNumber(2)
                .setTableFormatConfig(new BlockBasedTableConfig()
                        .setBlockCache(own(new LRUCache(CACHE_BYTES, 0)))
                        .setCacheIndexAndFilterBlocks(true)
                        .setFilterPolicy(own(new BloomFilter(10))))
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setTargetFileSizeBase(16 * MIB)
                .setMaxBytesForLevelBase(64 * MIB)
                .setMaxBackgroundJobs(2)
                .setMaxOpenFiles(128)
                .setMaxFileOpeningThreads(1)
                .setAllowFAllocate(false)
                .setMaxManifestFileSize(4 * MIB)
                .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
                .setMaxLogFileSize(MIB)
                .setKeepLogFileNum(2)
                .setStatsDumpPeriodSec(0)
                .setStatsPersistPeriodSec(0);
    }

    @Override
    public @Nullable ByteString get(ByteString key) throws IOException {
        try {
            byte[] value = db.get(key.toByteArray());
            return value == null ? null : UnsafeByteOperations.unsafeWrap(value);
        } catch (RocksDBException e) {
            throw translate(e);
        }
    }

    @Override
    public List<Map.Entry<ByteString, ByteString>> scan(ByteString start, ByteString end, int limit)
            throws IOException {
        try (var bound = new Slice(end.toByteArray());
                var options = new ReadOptions().setIterateUpperBound(bound);
                RocksIterator each = db.newIterator(options)) {
            List<Map.Entry<ByteString, ByteString>> found = new ArrayList<>();
            for (each.seek(start.toByteArray()); found.size() < limit && each.isValid(); each.next()) {
                found.add(Map.entry(
                        UnsafeByteOperations.unsafeWrap(each.key()), UnsafeByteOperations.unsafeWrap(each.value())));
            }
            each.status(); // At damage an iterator just ends.
            return found;
        } catch (RocksDBException e) {
            throw translate(e);
        }
    }

    @Override
    public void write(List<Change> changes) throws IOException {
        try (var batch = new WriteBatch()) {
            for (Change change : changes) {
                if (change.value() == null) {
                    batch.delete(change.key().toByteArray());
                } else {
                    batch.put(change.key().toByteArray(), change.value().toByteArray());
                }
            }
            db.write(unlogged, batch);
        } catch (RocksDBException e) {
            throw translate(e);
        }
    }

    @Override
    public void deleteRange(ByteString start, ByteString end) throws IOException {
        try {
            db.deleteRange(unlogged, start.toByteArray(), end.toByteArray());
        } catch (RocksDBException e) {
            throw translate(e);
        }
    }

    /** RocksDB flushes as it closes. If that fails, the effect is that of a crash. */
    @Override
    public void close() {
        while (!owned.isEmpty()) {
            owned.pop().close();
        }
    }

    private <T extends RocksObject> T own(T object) {
        owned.push(object);
        return object;
    }

    private static IOException translate(RocksDBException e) {
        Status status = e.getStatus();
        return status != null && status.getSubCode() == Status.SubCode.NoSpace
                ? new NoRoomException(String.valueOf(e.getMessage()))
                : new IOException(e.getMessage(), e);
    }
}
