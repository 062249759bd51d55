/* Tries the library, and prints the moves of a game that PLAYER plays against itself.
 *
 *     play PLAYER SEED MODEL_FILE
 */

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "uttt.h"

static bool failed_with(const char *words) { return strstr(uttt_last_error(), words) != NULL; }

static void a_game_follows_the_rules(void) {
    UtttGame *game = uttt_game_new("standard", "e5 d4", NULL);
    UtttGame *copy = uttt_game_copy(game);
    UtttState state;
    assert(!uttt_game_play(game, 40) && failed_with("e5 is illegal: that square is taken"));
    assert(uttt_game_play(game, uttt_square_by_name("B2")) && uttt_game_undo(game) == 10);
    assert(uttt_game_undo(game) == 30 && uttt_game_state(copy, &state));
    assert(state.turn == UTTT_MARK_X && state.outcome == UTTT_MARK_NONE && state.squares[30] == UTTT_MARK_O);
    assert(state.legal[0] && !state.legal[3] && state.moves.length == 2 && state.moves.squares[1] == 30);
    uttt_game_free(game);
    uttt_game_free(copy);
}

static void bad_input_fails_with_a_message(void) {
    UtttGame *game = uttt_game_new(NULL, NULL, NULL);
    assert(!uttt_game_new("chess", NULL, NULL) && failed_with("chess"));
    assert(!uttt_game_new(NULL, "\xff", NULL) && failed_with("UTF-8"));
    assert(!uttt_game_play(game, -1) && !uttt_square_name(81) && failed_with("from 0 to 80"));
    assert(uttt_game_undo(game) == -1 && failed_with("no move to take back"));
    assert(!uttt_game_state(game, NULL) && failed_with("`state` is NULL"));
    assert(!uttt_bot_new("champoin", 1) && failed_with("champion"));
    assert(!uttt_bot_from_model("mine", 1, (const uint8_t *)"text", 4) && failed_with("model"));
    assert(uttt_bot_choose(NULL, game, NULL) == -1 && failed_with("`bot` is NULL"));
    uttt_game_free(game);
    uttt_game_free(NULL);
    uttt_bot_free(NULL);
    uttt_stop_free(NULL);
}

static void a_models_bytes_make_a_bot_that_warns_of_other_rules(const char *path) {
    static uint8_t bytes[4 << 20];
    FILE *file = fopen(path, "rb");
    assert(file);
    UtttBot *bot = uttt_bot_from_model("mine@50", 1, bytes, fread(bytes, 1, sizeof bytes, file));
    UtttGame *game = uttt_game_new("codingame", "e5", NULL);
    UtttAnalysis analysis;
    assert(uttt_bot_analyze(bot, game, NULL, &analysis) && strstr(uttt_bot_warning(bot), "standard rules"));
    assert(analysis.nodes == 50 && analysis.candidate_count == 8 && analysis.proof == UTTT_PROOF_NONE);
    assert(analysis.main_line.squares[0] == analysis.best_move && analysis.candidates[0].visits > 0);
    assert(analysis.wdl[0] + analysis.wdl[1] + analysis.wdl[2] > 0.99f);
    uttt_game_free(game);
    uttt_bot_free(bot);
    fclose(file);
}

static void *raise_soon(void *stop) {
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    assert(uttt_stop_raise(stop));
    return NULL;
}

static void another_thread_stops_a_search(void) {
    UtttBot *bot = uttt_bot_new("champion@1000s", 1);
    UtttGame *game = uttt_game_new(NULL, "a1 b2 d5", NULL);
    UtttStop *stop = uttt_stop_new();
    pthread_t thread;
    assert(pthread_create(&thread, NULL, raise_soon, stop) == 0);
    assert(uttt_game_play(game, uttt_bot_choose(bot, game, stop)));
    assert(pthread_join(thread, NULL) == 0);
    assert(uttt_game_play(game, uttt_bot_choose(bot, game, stop)));
    uttt_stop_free(stop);
    uttt_game_free(game);
    uttt_bot_free(bot);
}

/* Each move has a new bot, as each `uttt analyze` has. */
static void print_a_game(const char *player, uint64_t seed) {
    UtttGame *game = uttt_game_new(NULL, NULL, NULL);
    UtttState state;
    while (uttt_game_state(game, &state) && state.outcome == UTTT_MARK_NONE) {
        UtttBot *bot = uttt_bot_new(player, seed);
        int32_t square = uttt_bot_choose(bot, game, NULL);
        assert(uttt_game_play(game, square));
        assert(uttt_bot_warning(bot)[0] == '\0');
        printf("%s\n", uttt_square_name(square));
        uttt_bot_free(bot);
    }
    uttt_game_free(game);
}

int main(int count, char **arguments) {
    assert(count == 4);
    a_game_follows_the_rules();
    bad_input_fails_with_a_message();
    a_models_bytes_make_a_bot_that_warns_of_other_rules(arguments[3]);
    another_thread_stops_a_search();
    print_a_game(arguments[1], strtoull(arguments[2], NULL, 10));
    return 0;
}
