// SPDX-License-Identifier: GPL-2.0-only
import java.io.IOException;
import java.util.Random;
import java.util.zip.Deflater;

/** A Deflater that is never ended leaves 256 KiB of zlib's to a Cleaner. */
final class Zips {
    private Zips() {
    }

    public static void main(String[] args) throws IOException {
        byte[] message = new byte[8192];
        byte[] packed = new byte[2 * message.length];
        new Random(1).nextBytes(message);
        Meter.loop(6000, 200, i -> {
            Deflater deflater = new Deflater();
            deflater.setInput(message);
            deflater.finish();
            deflater.deflate(packed);
        });
    }
}
