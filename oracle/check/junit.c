#include "check/junit.h"

#include <errno.h>
#include <libxml/chvalid.h>
#include <libxml/parserInternals.h>
#include <libxml/tree.h>
#include <string.h>

/* XML cannot hold every byte that a kernel may print, even escaped. Free it with xmlFree. */
static xmlChar *xml_text(const char *text) {
    xmlChar *clean = xmlCharStrdup(text);
    for (int at = 0, size = xmlStrlen(clean); at < size;) {
        int length = size - at;
        const int character = xmlGetUTF8Char(clean + at, &length);
        xmlChar shortest[8];
        if (xmlIsCharQ(character) && xmlCopyCharMultiByte(shortest, character) == length)
            at += length;
        else
            clean[at++] = '?';
    }
    return clean;
}

static void set_text(xmlNode *node, const char *name, const char *text) {
    xmlChar *clean = xml_text(text);
    xmlNewProp(node, (const xmlChar *)name, clean);
    xmlFree(clean);
}

static void set_count(xmlNode *node, const char *name, size_t count) {
    char text[24];
    snprintf(text, sizeof text, "%zu", count);
    set_text(node, name, text);
}

static xmlNode *add_child(xmlNode *parent, const char *name, const char *text) {
    xmlChar *clean = text ? xml_text(text) : NULL;
    xmlNode *child = xmlNewTextChild(parent, NULL, (const xmlChar *)name, clean);
    xmlFree(clean);
    return child;
}

static xmlNode *add_test(xmlNode *suite, const generator_options *options, const char *name) {
    message group;
    message_set(&group, "exactq.%s.%s", ref_op_name(options->op),
                options->op == REF_MIN_MAX ? "any" : ref_dialect_name(options->dialect));
    xmlNode *test = add_child(suite, "testcase", NULL);
    set_text(test, "classname", group.text);
    set_text(test, "name", name);
    return test;
}

static void add_kinds(xmlNode *suite, const case_source *cases,
                      char *const explanations[KIND_COUNT]) {
    size_t failures = 0;
    size_t skipped = 0;
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        const case_counts counts = cases->kinds[kind];
        if (counts.judged + counts.skipped == 0)
            continue;
        char name[KIND_NAME_SIZE];
        kind_name(cases->options.op, kind, name);
        xmlNode *test = add_test(suite, &cases->options, name);
        set_count(test, "assertions", counts.judged);
        if (explanations[kind]) {
            set_text(add_child(test, "failure", explanations[kind]), "message",
                     "differs from the reference");
            failures++;
        } else if (counts.judged == 0) {
            set_text(add_child(test, "skipped", NULL), "message", "the target skipped every case");
            skipped++;
        }
    }
    set_count(suite, "failures", failures);
    set_count(suite, "skipped", skipped);
}

bool junit_write(const char *path, const search *done, char *const explanations[KIND_COUNT],
                 const char *trouble, message *error) {
    FILE *file = fopen(path, "w");
    if (!file)
        return message_fail(error, "junit: %s: %s", path, strerror(errno));
    xmlDoc *document = xmlNewDoc((const xmlChar *)"1.0");
    xmlDocSetRootElement(document, xmlNewNode(NULL, (const xmlChar *)"testsuites"));
    xmlNode *suite = add_child(xmlDocGetRootElement(document), "testsuite", NULL);
    set_text(suite, "name", done->judged->name);
    add_kinds(suite, &done->source, explanations);
    if (trouble)
        set_text(add_child(add_test(suite, &done->source.options, "set-up"), "error", NULL),
                 "message", trouble);
    set_count(suite, "errors", trouble != NULL);
    set_count(suite, "tests", xmlChildElementCount(suite));
    bool written = xmlDocFormatDump(file, document, 1) > 0;
    written &= fclose(file) == 0;
    xmlFreeDoc(document);
    return written || message_fail(error, "junit: %s: %s", path, strerror(errno));
}
