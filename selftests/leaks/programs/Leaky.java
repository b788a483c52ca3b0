// SPDX-License-Identifier: GPL-2.0-only
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;

/** As leaky.py, with a leak in zlib. The innocent table and the garbage are direct buffers. */
final class Leaky {
    private static final List<Object> KEPT = new ArrayList<>();

    private Leaky() {
    }

    private static long resident() throws IOException {
        String status = Files.readString(Path.of("/proc/self/status"));
        return Long.parseLong(status.replaceAll("(?s).*RssAnon:\\s+(\\d+).*", "$1")) * 1024;
    }

    public static void main(String[] args) throws IOException {
        byte[] message = new byte[1 << 16];
        byte[] packed = new byte[1 << 16];
        KEPT.add(ByteBuffer.allocateDirect(60 << 20));
        long before = resident();
        for (int i = 0; i < 900; i++) {
            Deflater deflater = new Deflater();
            deflater.setInput(message);
            deflater.deflate(packed);
            KEPT.add(deflater);
        }
        long leaked = resident() - before;
        for (int i = 0; i < 20; i++) {
            ByteBuffer.allocateDirect(1 << 20);
        }
        System.out.println(leaked);
        System.in.read();
    }
}
