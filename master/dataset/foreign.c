#include "master/dataset/foreign.h"

#include "common/base/buffer.h"
#include "master/shell_words.h"

#define MAGIC(bytes)             \
    {                            \
        bytes, sizeof(bytes) - 1 \
    }
#define PYTHON(code) "python3 -c 'import sys, " code "' "
#define PANDAS_TO_LINES(reader)                                                                  \
    PYTHON("pandas; pandas." reader "(sys.argv[1]).to_json(\"data.jsonl\", orient=\"records\", " \
           "lines=True, date_format=\"iso\", date_unit=\"us\")")
#define ARROW_TO_LINES(reader)                                                                   \
    PYTHON("pyarrow; pyarrow.ipc." reader "(sys.argv[1]).read_pandas().to_json(\"data.jsonl\", " \
           "orient=\"records\", lines=True, date_format=\"iso\", date_unit=\"us\")")

static const struct format {
    struct span magic;
    const char *inside; /* also somewhere in the head */
    const char *name;
    const char *before_path, *after_path;
} formats[] = {
    {MAGIC("PAR1\x15"), NULL, "Parquet", PANDAS_TO_LINES("read_parquet"), ""},
    {MAGIC("PAR1"), "PAR1", "Parquet", PANDAS_TO_LINES("read_parquet"), ""},
    {MAGIC("ARROW1\0"), NULL, "Arrow", ARROW_TO_LINES("open_file"), ""},
    {MAGIC("\xFF\xFF\xFF\xFF"), NULL, "Arrow", ARROW_TO_LINES("open_stream"), ""},
    {MAGIC("PK\3\4"), "xl/", "an Excel workbook", PANDAS_TO_LINES("read_excel"), ""},
    {MAGIC("PK\3\4"), "opendocument.spreadsheet", "a spreadsheet", PANDAS_TO_LINES("read_excel"),
     ""},
    {MAGIC("\xD0\xCF\x11\xE0"), NULL, "an Excel workbook", PANDAS_TO_LINES("read_excel"), ""},
    {MAGIC("PK\3\4"), NULL, "a zip archive", "unzip ", ""},
    {MAGIC("\x28\xB5\x2F\xFD"), NULL, "compressed with zstd", "zstd -dc ", " > data"},
    {MAGIC("\xFD\x37zXZ"), NULL, "compressed with xz", "xz -dc ", " > data"},
    {MAGIC("BZh"), "1AY&SY", "compressed with bzip2", "bzip2 -dc ", " > data"},
    {MAGIC("\xFF\xFE\0\0"), NULL, "UTF-32", "iconv -f utf-32 -t utf-8 ", " > data"},
    {MAGIC("\0\0\xFE\xFF"), NULL, "UTF-32", "iconv -f utf-32 -t utf-8 ", " > data"},
};

static bool matches(const struct format *format, struct span head)
{
    size_t size = format->magic.size;
    return head.size >= size && memcmp(head.data, format->magic.data, size) == 0 &&
           (!format->inside ||
            memmem(head.data + size, head.size - size, format->inside, strlen(format->inside)));
}

static bool refuse(const struct format *format, const char *path, struct error *error)
{
    struct buffer quoted = {0};
    shell_words_append_quoted(&quoted, path);
    /* A command that the message's end cut short would do harm. */
    bool fits = !quoted.failed && quoted.size < 200;
    error_set(error, "it is %s; convert it with: %s'%s'%s", format->name, format->before_path,
              fits ? buffer_text(&quoted) : "FILE", format->after_path);
    buffer_free(&quoted);
    return false;
}

bool foreign_check(struct span head, const char *path, struct error *error)
{
    static const struct format tar = {
        .name = "a tar archive", .before_path = "tar -xf ", .after_path = ""};
    static const size_t tar_magic_at = 257;
    if (span_starts_with(head, "version https://git-lfs")) {
        return error_set(error, "it is a Git LFS pointer, not the data; fetch that with: "
                                "git lfs pull");
    }
    if (head.size > tar_magic_at + 5 && head.data[tar_magic_at - 1] == '\0' &&
        memcmp(head.data + tar_magic_at, "ustar", 5) == 0) {
        return refuse(&tar, path, error);
    }
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (matches(&formats[i], head)) {
            return refuse(&formats[i], path, error);
        }
    }
    return true;
}
