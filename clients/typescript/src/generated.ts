// Made from the OpenAPI document by `make typescript`. Do not edit it.
export interface paths {
    "/v1/calendars/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a calendar, with its closed days from `since` to `until`, both included, or else in the coming year. */
        get: operations["get_calendar"];
        /** Create or replace a calendar. */
        put: operations["put_calendar"];
        post?: never;
        /** Delete a calendar. What still names it goes on using its last form. */
        delete: operations["delete_calendar"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/destinations/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a destination, without its secret. */
        get: operations["get_destination"];
        /** Create or replace a destination. */
        put: operations["put_destination"];
        post?: never;
        /** Delete a destination that no unresolved reminder uses. */
        delete: operations["delete_destination"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/destinations/{name}/rotate-secret": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Give a webhook a new secret. Earlier ones also sign for 24 hours. */
        post: operations["rotate_secret"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reminders/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a reminder by its id. */
        get: operations["get_reminder"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}/confirm": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Confirm a hold before it expires. */
        post: operations["confirm_reservation"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Cancel a hold before it expires, and give its items back. */
        post: operations["cancel_reservation"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}/release": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Undo a confirmed reservation, and give its items back. The same request again is safe. */
        post: operations["release_reservation"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}/extend": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Move a hold's end later. Its open reminders are suppressed, and new ones made. */
        post: operations["extend_reservation"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a reservation. */
        get: operations["get_reservation"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        /** Change a hold's end, items, warnings or content. Of a confirmed one, only the items can change. */
        patch: operations["update_reservation"];
        trace?: never;
    };
    "/v1/pools/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a pool's counts. */
        get: operations["get_pool"];
        /** Create a pool, or set its capacity. A repeat of the last put undoes no adjustment. */
        put: operations["put_pool"];
        post?: never;
        /** Delete a pool of which nothing is held, and nothing is confirmed unless `forget_bookings` is set. */
        delete: operations["delete_pool"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pools/{name}/adjust": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Change a pool's capacity, once for each key. */
        post: operations["adjust_pool"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pools/{name}/check": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Count a pool again from its reservations. The count is complete when next_cursor is null. */
        get: operations["check_pool"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rules/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a rule. */
        get: operations["get_rule"];
        /** Create a rule, or give it a new revision. Reminders that it has made are left alone. */
        put: operations["put_rule"];
        post?: never;
        /** Delete a rule. Its revisions and occurrences stay readable. */
        delete: operations["delete_rule"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rules/{id}/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Pause a rule. A reminder of its that comes to start meanwhile is suppressed. */
        post: operations["pause_rule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rules/{id}/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Resume a rule. Nothing is made up. */
        post: operations["resume_rule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rules/{id}/skip": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Drop one coming occurrence. */
        post: operations["skip_occurrence"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rules/{id}/revisions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a rule's revisions, oldest first. They hold no content. */
        get: operations["list_revisions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rules/{id}/occurrences": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /**
         * Set what a rule should have made after `since` (7 days ago) up to `until` (now) beside what it made.
         *
         *     With order=desc the newest comes first, and `since` is by default its creation. `include_closed` adds the times that
         *     its calendar drops or moves.
         */
        get: operations["compare_occurrences"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rules/{id}/backfill": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Make a page of the occurrences that were missed or dropped from `since` to `until`, and list their keys. */
        post: operations["backfill_rule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/timers/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Get a timer, with the state of each step. */
        get: operations["get_timer"];
        /** Say what a timer should be. A change is a new revision, and sets a cancelled or finished timer again. */
        put: operations["put_timer"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/timers/{name}/move": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Change only a timer's time. This is snooze. Seconds and days count on the timer's calendar. */
        post: operations["move_timer"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/timers/{name}/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Stop a timer's clock. No step starts until it is resumed. */
        post: operations["pause_timer"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/timers/{name}/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Let a paused timer go on, with the time that it had left. */
        post: operations["resume_timer"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/timers/{name}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Cancel a timer. With a sequence, the cancel is kept even if there is no such timer yet. */
        post: operations["cancel_timer"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/timers/{name}/revisions": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List a timer's changes and cancels, by default oldest first. They hold no content. */
        get: operations["list_timer_revisions"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/timers/{name}/sent": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List what a timer has tried to send under any revision, newest first. An empty page may have a next one. */
        get: operations["list_timer_sent"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/destinations/{name}/erase": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** End and erase a page of a destination's reminders, timers, rules and holds. Complete when next_cursor is null. */
        post: operations["erase_destination"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/openapi.json": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** This document. */
        get: operations["get_openapi"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/calendars": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List calendars by name. */
        get: operations["list_calendars"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/destinations": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List destinations by name. */
        get: operations["list_destinations"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pause": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Stop claims and sends. Holds still expire, and the age still grows. */
        post: operations["pause"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/resume": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Resume one destination and clear its throttle and health, or lift every pause. */
        post: operations["resume"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rate": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Change the rate of one destination, or of a page of them. */
        post: operations["set_rate"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reminders": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List reminders, or with since, until or order a destination's history. An empty page may have a next one. */
        get: operations["list_reminders"];
        put?: never;
        /** Create a reminder. The same request again is safe. */
        post: operations["create_reminder"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reminders/batch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Create up to 100 reminders, with a result for each, in order. */
        post: operations["create_reminders"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reminders/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Cancel a reminder. */
        post: operations["cancel_reminder"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reminders/resolve": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Settle an unknown reminder as delivered or failed. */
        post: operations["resolve_reminder"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reminders/retry": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Send a failed or unknown reminder again, under the same id. */
        post: operations["retry_reminder"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reminders/retry-all": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Retry a page of a destination's failed or unknown reminders. Those that cannot be retried are passed over. */
        post: operations["retry_all"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reminders/replay": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Send a page of a destination's delivered reminders again, each with its first body and id. */
        post: operations["replay_reminders"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reminders/receipt": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Say what became of a message after it was sent. A bounce makes its fallback, and a complaint opts out. */
        post: operations["add_receipt"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/opt-outs": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Send nothing more to an address, even of what is already scheduled. The same request again is safe. */
        post: operations["add_opt_out"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/opt-outs/batch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Add up to 100 opt-outs, with a result for each, in order. */
        post: operations["add_opt_outs"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/opt-outs/remove": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Undo the opt-out that has these very fields. The reply says whether another still applies. */
        post: operations["remove_opt_out"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/opt-outs/check": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Say whether an address has opted out, when, and by whom. */
        post: operations["check_opt_out"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List reservations. A page may be short, or empty, and still have a next one. */
        get: operations["list_reservations"];
        put?: never;
        /** Create a hold and its reminders. The same request again is safe. */
        post: operations["create_reservation"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pools/batch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Create up to 100 pools or set their capacities, with a result for each, in order. */
        post: operations["put_pools"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/pools": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List pools in the order of their names, or only those whose names start with `prefix`. */
        get: operations["list_pools"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/rules": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List rules. Those of a subject can include the deleted ones. */
        get: operations["list_rules"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/schedules/preview": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A schedule in words, and its next occurrences. */
        post: operations["preview_schedule"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/timers/batch": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Put up to 100 timers, with a result for each, in order. */
        post: operations["put_timers"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/timers": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** List timers. A page may be short, or empty, and still have a next one. */
        get: operations["list_timers"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/status": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The age of the oldest due work, and how each destination stands: all, one, or those that start with `prefix`. */
        get: operations["get_status"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/audit": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Operator actions and purge summaries, newest first. */
        get: operations["list_audit"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/restore/finish": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Settle a page of what the old stack may have sent. The last page ends the restore, and work goes out again. */
        post: operations["finish_restore"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/subjects/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** End a page of a subject's open timers, rules, holds and reminders. Notices and reports still go. */
        post: operations["cancel_subject"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/subjects/erase": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** As cancel, and remove content and transport details now. Complete when next_cursor is null. */
        post: operations["erase_subject"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/archive": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Archived outcomes that ended from `since` to `until`, UTC days. A page may be empty and have a next one. */
        get: operations["search_archive"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/retention/sweep": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Mark again a page of the rows that the purge should have reached by now, and list them. */
        post: operations["sweep"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export interface webhooks {
    "reminder.due": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A reminder's time has come, or a rule's. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["DueEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "timer.due": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A step of a timer is due. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["TimerEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reservation.expiring": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A hold is about to end, or has ended, or a booking has been changed or released. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReservationEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reservation.expired": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A hold is about to end, or has ended, or a booking has been changed or released. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReservationEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reservation.confirmed": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A hold is about to end, or has ended, or a booking has been changed or released. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReservationEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reservation.cancelled": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A hold is about to end, or has ended, or a booking has been changed or released. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReservationEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reservation.changed": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A hold is about to end, or has ended, or a booking has been changed or released. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReservationEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reservation.released": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A hold is about to end, or has ended, or a booking has been changed or released. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReservationEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reminder.failed": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A report of how another reminder ended. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReportEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reminder.unknown": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A report of how another reminder ended. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReportEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reminder.bounced": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A report of how another reminder ended. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReportEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reminder.delivered": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A report of how another reminder ended. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReportEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reminder.suppressed": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A report of how another reminder ended. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReportEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "reminder.complained": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** A report of how another reminder ended. */
        post: {
            parameters: {
                query?: never;
                header: {
                    "webhook-id": string;
                    "webhook-timestamp": string;
                    "webhook-signature": string;
                    traceparent?: string;
                };
                path?: never;
                cookie?: never;
            };
            requestBody: {
                content: {
                    "application/json": components["schemas"]["ReportEvent"];
                };
            };
            responses: {
                /** @description Accepted. Also answer 2xx to a webhook-id that you have already handled. */
                "2XX": {
                    headers: {
                        [name: string]: unknown;
                    };
                    content?: never;
                };
            };
        };
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export interface components {
    schemas: {
        /** Address */
        Address: {
            /** Recipient */
            recipient: string;
            /**
             * Destination
             * @description Every destination if left out.
             */
            destination?: string | null;
        };
        /** Adjust */
        Adjust: {
            /**
             * Allow Overbooked
             * @description Let the capacity fall below what is held and confirmed.
             * @default false
             */
            allow_overbooked?: boolean;
            /**
             * Key
             * @description Names the delivery, return or breakage. It counts once, for as long as outcomes are kept.
             */
            key: string;
            /** By */
            by: number;
        };
        /** Attempt */
        Attempt: {
            /** Number */
            number: number;
            /** Started At */
            started_at: string;
            /**
             * Outcome
             * @description Null while it is in flight.
             */
            outcome: ("delivered" | "retryable" | "throttled" | "permanent" | "unknown" | (string & {})) | null;
            /** Reason */
            reason: string | null;
            /**
             * Detail
             * @description An excerpt of a refusal, or the provider's message id.
             */
            detail: string | null;
        };
        /** AuditEntry */
        AuditEntry: {
            /** At */
            at: string;
            /** Actor */
            actor: string;
            /** Action */
            action: string;
            /** Details */
            details: {
                [key: string]: unknown;
            };
        };
        /** Backfill */
        Backfill: {
            /**
             * Dry Run
             * @description Only list what would be done.
             * @default false
             */
            dry_run?: boolean;
            /**
             * Limit
             * @default 100
             */
            limit?: number;
            /** Cursor */
            cursor?: string | null;
            /**
             * Since
             * Format: date-time
             */
            since: string;
            /**
             * Until
             * Format: date-time
             * @description Both this and `since` are included.
             */
            until: string;
        };
        /** Batch */
        Batch: {
            /** Items */
            items: {
                /** Destination */
                destination: string;
                /**
                 * Subject
                 * @description Your name for what the work is about. You can list, cancel and erase by it.
                 */
                subject?: string | null;
                /**
                 * Recipient
                 * @description An email address or a phone number.
                 */
                recipient?: string | null;
                message?: components["schemas"]["Message"] | null;
                /**
                 * Payload
                 * @description Your own. With the recipient, messages and fallback, it may have 16 KiB.
                 */
                payload?: {
                    [key: string]: unknown;
                } | null;
                fallback?: components["schemas"]["Fallback"] | null;
                window?: components["schemas"]["Window"] | null;
                /**
                 * Timezone
                 * @description For its message, its days and a person's quiet hours. The default is message.timezone, and then a zone in brackets on its time.
                 */
                timezone?: string | null;
                /**
                 * Event Type
                 * @description Your own name for the event. It replaces `type` in what is sent.
                 */
                event_type?: string | null;
                /** Key */
                key: string;
                /**
                 * Due At
                 * @description Give this or delay_seconds. A time in the past is due now.
                 */
                due_at?: string | null;
                /** Delay Seconds */
                delay_seconds?: number | null;
                /**
                 * Deliver By
                 * @description If it is held up beyond this, it fails as `too_late`.
                 */
                deliver_by?: string | null;
            }[];
        };
        /**
         * BatchResult
         * @description `status`, and beside it the fields of what was saved, or of the problem.
         */
        BatchResult: {
            /** Status */
            status: number;
            /** Key */
            key?: string | null;
            /**
             * Name
             * @description Of a timer or a pool.
             */
            name?: string | null;
            /** Code */
            code?: string | null;
            /** Detail */
            detail?: string | null;
        } & {
            [key: string]: unknown;
        };
        /** BatchResults */
        BatchResults: {
            /** Items */
            items: components["schemas"]["BatchResult"][];
        };
        /** Bulk */
        Bulk: {
            /**
             * Dry Run
             * @description Only list what would be done.
             * @default false
             */
            dry_run?: boolean;
            /**
             * Limit
             * @default 100
             */
            limit?: number;
            /** Cursor */
            cursor?: string | null;
        };
        /** Calendar */
        Calendar: {
            /** Name */
            name: string;
            /** Timezone */
            timezone: string;
            /** Hours */
            hours: {
                [key: string]: string;
            }[] | null;
            /** Holidays */
            holidays: string | null;
            /** Closed */
            closed: string[];
            /** Open */
            open: string[];
            /**
             * Special Hours
             * @description Each has `date`, `from` and `to`.
             */
            special_hours: {
                [key: string]: string;
            }[];
            /** Holiday Categories */
            holiday_categories: string[];
            /** Created At */
            created_at: string;
            /** Updated At */
            updated_at: string;
            /** Is Open */
            is_open: boolean;
            /**
             * Next Open At
             * @description Now, if it is open.
             */
            next_open_at: string | null;
            /**
             * Closed Days
             * @description Holidays and closed dates, by default in the coming year.
             */
            closed_days: components["schemas"]["ClosedDay"][];
        };
        /** CalendarEdit */
        CalendarEdit: {
            /** Calendar */
            calendar: string;
            /** Edited At */
            edited_at: string;
            /**
             * Moved Count
             * @description Of the timers and reminders that it has moved so far.
             */
            moved_count: number;
        };
        /** Cancel */
        Cancel: {
            /**
             * Dry Run
             * @description Store nothing. The reply is the same, and also has `effects`.
             * @default false
             */
            dry_run?: boolean;
            /** Expected Version */
            expected_version?: number | null;
            /**
             * Notify
             * @description Send a reservation.cancelled notice.
             * @default false
             */
            notify?: boolean;
        };
        /** ClosedDay */
        ClosedDay: {
            /**
             * Date
             * Format: date
             */
            date: string;
            /** Name */
            name: string;
        };
        /** Destination */
        Destination: {
            /** Name */
            name: string;
            /** Channel */
            channel: "webhook" | "eventbridge" | "sqs" | "email" | "sms" | (string & {});
            /** Url */
            url: string | null;
            /** Sender */
            sender: string | null;
            /** Reply To */
            reply_to: string | null;
            /** Queue Url */
            queue_url: string | null;
            /** Header Names */
            header_names: string[];
            /** Rate Per Second */
            rate_per_second: number;
            /** On Unknown */
            on_unknown: string;
            /** Pages */
            pages: boolean;
            /** Reports */
            reports: {
                [key: string]: unknown;
            } | null;
            /** Window */
            window: {
                [key: string]: string;
            } | null;
            /** Paused */
            paused: boolean;
            /** Shadow */
            shadow: boolean;
            /** Shadow Except */
            shadow_except: string[];
            /** Created At */
            created_at: string;
            /** Updated At */
            updated_at: string;
        };
        /** DestinationReceipt */
        DestinationReceipt: {
            /** Items */
            items: components["schemas"]["Touched"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
            /** Destination */
            destination: string;
            /** Erased At */
            erased_at: string | null;
            /** Not Reached */
            not_reached: string[];
        };
        /** DestinationStatus */
        DestinationStatus: {
            /** Paused */
            paused: boolean;
            /** Last Pass At */
            last_pass_at: string | null;
            /** Oldest Due Age Seconds */
            oldest_due_age_seconds: number;
            /** Oldest Due Key */
            oldest_due_key: string | null;
            /** Name */
            name: string;
            /** Channel */
            channel: "webhook" | "eventbridge" | "sqs" | "email" | "sms" | (string & {});
            /**
             * Troubles
             * @description What is wrong, worst first.
             */
            troubles: ("late" | "unknown" | "failing" | "retrying" | "paused" | "failed" | "throttled" | "slow" | (string & {}))[];
            /**
             * Actions
             * @description The actions that apply now, each with what it would do.
             */
            actions: {
                [key: string]: string;
            };
            /**
             * Causes
             * @description For `failed` and `unknown`, the reasons of the oldest such reminder.
             */
            causes: {
                [key: string]: string;
            };
            /**
             * Paused By
             * @description Who paused it by name.
             */
            paused_by: string | null;
            /** Rate Per Second */
            rate_per_second: number;
            /**
             * Backlog
             * @description Its open reminders whose time has come.
             */
            backlog: number;
            /**
             * Backlog Capped
             * @description A count stops at 1,000 for each shard.
             */
            backlog_capped: boolean;
            /** Failed */
            failed: number;
            /** Failed Capped */
            failed_capped: boolean;
            /**
             * Last Failed At
             * @description When one of its reminders last failed for good.
             */
            last_failed_at: string | null;
            /** Unknown */
            unknown: number;
            /** Unknown Capped */
            unknown_capped: boolean;
            /**
             * Drain Seconds
             * @description Any throttle, then the backlog at the full rate: a lower bound.
             */
            drain_seconds: number;
            /** Throttled Until */
            throttled_until: string | null;
            /** Slow */
            slow: boolean;
            /** Pages */
            pages: boolean;
            /**
             * Shadow
             * @description Its reminders are scheduled as usual, and not sent.
             */
            shadow: boolean;
            /** Health */
            health: "healthy" | "slow" | "failing" | (string & {});
            /** Health Since */
            health_since: string | null;
            /** Last Answer */
            last_answer: string | null;
            /**
             * Next Try At
             * @description While it is failing, about when.
             */
            next_try_at: string | null;
            /** Throttled Last Hour */
            throttled_last_hour: number;
            /** Rejected Last Hour */
            rejected_last_hour: number;
            /**
             * Unanswered Last Hour
             * @description Attempts that timed out or lost their connection.
             */
            unanswered_last_hour: number;
            /**
             * Last Trouble
             * @description The reason of the latest in those three counts.
             */
            last_trouble: string | null;
            /**
             * Has Own Pause
             * @description It was paused by name, and not only with all the others.
             */
            has_own_pause: boolean;
        };
        /** EmailReceipt */
        EmailReceipt: {
            /** Status */
            status: "complained" | "bounced" | "accepted_by_server" | (string & {});
            /** At */
            at: string;
        };
        /** Extend */
        Extend: {
            /** Expected Version */
            expected_version?: number | null;
            /**
             * Expires At
             * Format: date-time
             */
            expires_at: string;
        };
        /**
         * Fallback
         * @description Where a reminder goes instead if it fails. What is left out is the first reminder's.
         */
        Fallback: {
            /** Destination */
            destination: string;
            /** Recipient */
            recipient?: string | null;
            message?: components["schemas"]["Message"] | null;
            /**
             * After Seconds
             * @description How long the first may go on failing. By default 600 for email and SMS, else the retry ceiling.
             */
            after_seconds?: number | null;
        };
        /**
         * Happened
         * @description A pause, a resume or a cancel.
         */
        Happened: {
            /**
             * Dry Run
             * @description Store nothing. The reply is the same, and also has `effects`.
             * @default false
             */
            dry_run?: boolean;
            /**
             * Sequence
             * @description The caller's own version. A lower one is refused.
             */
            sequence?: number | null;
            /**
             * At
             * @description When it happened. The default is now.
             */
            at?: string | null;
        };
        /** HeldItem */
        HeldItem: {
            /** Pool */
            pool: string;
            /** Quantity */
            quantity: number;
        };
        /** Hours */
        Hours: {
            /** From */
            from: string;
            /**
             * To
             * @description Not included. Earlier than `from` for a night shift.
             */
            to: string;
            /** Days */
            days: string;
        };
        /** Item */
        Item: {
            /** Pool */
            pool: string;
            /** Quantity */
            quantity: number;
        };
        /** MayBeDry */
        MayBeDry: {
            /**
             * Dry Run
             * @description Store nothing. The reply is the same, and also has `effects`.
             * @default false
             */
            dry_run?: boolean;
        };
        /** Message */
        Message: {
            /** Title */
            title?: string | null;
            /** Text */
            text?: string | null;
            /**
             * Html
             * @description For email, beside the text. Placeholders are escaped.
             */
            html?: string | null;
            /**
             * Timezone
             * @description The zone of its times, if that is not the work's.
             */
            timezone?: string | null;
            /**
             * Locale
             * @description The language of {{due_at:PATTERN}} and the other times. The default is en-US.
             */
            locale?: string | null;
            /**
             * Unsubscribe Url
             * @description An email gets the headers for a one-click unsubscribe, which is a POST to this URL.
             */
            unsubscribe_url?: string | null;
        };
        /** MoveTimer */
        MoveTimer: {
            /**
             * Dry Run
             * @description Store nothing. The reply is the same, and also has `effects`.
             * @default false
             */
            dry_run?: boolean;
            /**
             * Sequence
             * @description The caller's own version. A lower one is refused.
             */
            sequence?: number | null;
            /** At */
            at?: string | null;
            /**
             * Delay Seconds
             * @description From now.
             */
            delay_seconds?: number | null;
            /**
             * By Seconds
             * @description From its present time. This is safe to repeat only with a sequence.
             */
            by_seconds?: number | null;
            /**
             * Delay Days
             * @description From now. Open days, on a calendar.
             */
            delay_days?: number | null;
            /**
             * By Days
             * @description From its present time, as by_seconds is.
             */
            by_days?: number | null;
        };
        /** NewReceipt */
        NewReceipt: {
            /** Key */
            key?: string | null;
            /** Id */
            id?: string | null;
            /**
             * Status
             * @enum {string}
             */
            status: "accepted_by_server" | "bounced" | "complained";
        };
        /** NewReminder */
        NewReminder: {
            /** Destination */
            destination: string;
            /**
             * Subject
             * @description Your name for what the work is about. You can list, cancel and erase by it.
             */
            subject?: string | null;
            /**
             * Recipient
             * @description An email address or a phone number.
             */
            recipient?: string | null;
            message?: components["schemas"]["Message"] | null;
            /**
             * Payload
             * @description Your own. With the recipient, messages and fallback, it may have 16 KiB.
             */
            payload?: {
                [key: string]: unknown;
            } | null;
            fallback?: components["schemas"]["Fallback"] | null;
            window?: components["schemas"]["Window"] | null;
            /**
             * Timezone
             * @description For its message, its days and a person's quiet hours. The default is message.timezone, and then a zone in brackets on its time.
             */
            timezone?: string | null;
            /**
             * Event Type
             * @description Your own name for the event. It replaces `type` in what is sent.
             */
            event_type?: string | null;
            /** Key */
            key: string;
            /**
             * Due At
             * @description Give this or delay_seconds. A time in the past is due now.
             */
            due_at?: string | null;
            /** Delay Seconds */
            delay_seconds?: number | null;
            /**
             * Deliver By
             * @description If it is held up beyond this, it fails as `too_late`.
             */
            deliver_by?: string | null;
        };
        /** NewReplay */
        NewReplay: {
            /**
             * Dry Run
             * @description Only list what would be done.
             * @default false
             */
            dry_run?: boolean;
            /**
             * Limit
             * @default 100
             */
            limit?: number;
            /** Cursor */
            cursor?: string | null;
            /** Destination */
            destination: string;
            /**
             * Keys
             * @description Only these, such as the ones that a dry run listed.
             */
            keys?: string[] | null;
            /**
             * Key
             * @description Names this replay. Under one key, each reminder is sent again only once.
             */
            key: string;
            /** Since */
            since?: string | null;
            /** Until */
            until?: string | null;
        };
        /** NewReservation */
        NewReservation: {
            /** Destination */
            destination: string;
            /**
             * Subject
             * @description Your name for what the work is about. You can list, cancel and erase by it.
             */
            subject?: string | null;
            /**
             * Recipient
             * @description An email address or a phone number.
             */
            recipient?: string | null;
            message?: components["schemas"]["Message"] | null;
            /**
             * Payload
             * @description Your own. With the recipient, messages and fallback, it may have 16 KiB.
             */
            payload?: {
                [key: string]: unknown;
            } | null;
            fallback?: components["schemas"]["Fallback"] | null;
            window?: components["schemas"]["Window"] | null;
            /**
             * Timezone
             * @description For its message, its days and a person's quiet hours. The default is message.timezone, and then a zone in brackets on its time.
             */
            timezone?: string | null;
            /** Id */
            id: string;
            /** Expires At */
            expires_at?: string | null;
            /**
             * Hold Seconds
             * @description 1800 if neither this nor expires_at is given.
             */
            hold_seconds?: number | null;
            /**
             * Remind Before Seconds
             * @description When to warn of the expiry. A time that has passed gets no reminder.
             * @default [
             *       600
             *     ]
             */
            remind_before_seconds?: number[];
            /**
             * Expiry Destination
             * @description Where its notices go. The default is `destination`.
             */
            expiry_destination?: string | null;
            /**
             * Items
             * @description Taken from their pools, all or nothing.
             * @default []
             */
            items?: components["schemas"]["Item"][];
            /**
             * Notify On
             * @description What gets a notice, besides an expiry.
             * @default []
             */
            notify_on?: ("confirmed" | "cancelled" | "released" | "changed")[];
        };
        /** NewSecret */
        NewSecret: {
            /** Secret */
            secret: string;
        };
        /** NewStep */
        NewStep: {
            /** Name */
            name: string;
            /**
             * Offset Seconds
             * @default 0
             */
            offset_seconds?: number;
            /**
             * Offset Days
             * @description In place of offset_seconds. Open days, on a calendar.
             */
            offset_days?: number | null;
            /**
             * Time
             * @description With offset_days, the local time on that day. The default is that of `at`.
             */
            time?: string | null;
            /** Destination */
            destination?: string | null;
            /** Recipient */
            recipient?: string | null;
            message?: components["schemas"]["Message"] | null;
            /**
             * If Past
             * @description With send, a step before `at` whose time has passed is due now.
             * @default skip
             * @enum {string}
             */
            if_past?: "skip" | "send";
        };
        /** Occurrence */
        Occurrence: {
            /** At */
            at: string;
            /** Key */
            key: string;
            /** Revision */
            revision: number;
            /** Finding */
            finding: string;
            /**
             * Moved To
             * @description If its calendar is closed then, when it runs instead.
             */
            moved_to: string | null;
            /**
             * State
             * @description The reminder's, if there is one.
             */
            state: ("pending" | "queued" | "sending" | "unknown" | "delivered" | "failed" | "cancelled" | "suppressed" | (string & {})) | null;
            /** Why */
            why: string;
        };
        /** Occurrences */
        Occurrences: {
            /** Description */
            description: string;
            /** Occurrences */
            occurrences: string[];
            /** Timezone */
            timezone: string;
            /**
             * Local Times
             * @description The same occurrences, in that zone.
             */
            local_times: string[];
            /** Warnings */
            warnings: string[];
        };
        /** OptOut */
        OptOut: {
            /**
             * Opted Out
             * @description Of the destination that was named, or else of every one.
             */
            opted_out: boolean;
            /** At */
            at: string | null;
            /**
             * By
             * @description The caller, or `complaint`.
             */
            by: string | null;
            /**
             * Destination
             * @description If the opt-out is of this one alone.
             */
            destination: string | null;
            /**
             * Destinations
             * @description Each destination that the address has opted out of by name.
             */
            destinations: string[];
        };
        /** OptOutBatch */
        OptOutBatch: {
            /** Items */
            items: {
                /** Recipient */
                recipient: string;
                /**
                 * Destination
                 * @description Every destination if left out.
                 */
                destination?: string | null;
            }[];
        };
        /** Page[AuditEntry] */
        Page_AuditEntry_: {
            /** Items */
            items: components["schemas"]["AuditEntry"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[Calendar] */
        Page_Calendar_: {
            /** Items */
            items: components["schemas"]["Calendar"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[Destination] */
        Page_Destination_: {
            /** Items */
            items: components["schemas"]["Destination"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[Occurrence] */
        Page_Occurrence_: {
            /** Items */
            items: components["schemas"]["Occurrence"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[Pool] */
        Page_Pool_: {
            /** Items */
            items: components["schemas"]["Pool"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[Reminder] */
        Page_Reminder_: {
            /** Items */
            items: components["schemas"]["Reminder"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[Reservation] */
        Page_Reservation_: {
            /** Items */
            items: components["schemas"]["Reservation"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[Revision] */
        Page_Revision_: {
            /** Items */
            items: components["schemas"]["Revision"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[Rule] */
        Page_Rule_: {
            /** Items */
            items: components["schemas"]["Rule"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[TimerRevision] */
        Page_TimerRevision_: {
            /** Items */
            items: components["schemas"]["TimerRevision"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[Timer] */
        Page_Timer_: {
            /** Items */
            items: components["schemas"]["Timer"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[Touched] */
        Page_Touched_: {
            /** Items */
            items: components["schemas"]["Touched"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[dict[str, Any]] */
        Page_dict_str__Any__: {
            /** Items */
            items: {
                [key: string]: unknown;
            }[];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Page[str] */
        Page_str_: {
            /** Items */
            items: string[];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
        };
        /** Pause */
        Pause: {
            /**
             * From
             * Format: date-time
             */
            from: string;
            /** To */
            to?: string | null;
        };
        /** Pool */
        Pool: {
            /** Name */
            name: string;
            /** Capacity */
            capacity: number;
            /** Held */
            held: number;
            /** Confirmed */
            confirmed: number;
            /**
             * Available
             * @description Negative while it is overbooked.
             */
            available: number;
            /** Created At */
            created_at: string;
        };
        /** PoolBatch */
        PoolBatch: {
            /** Items */
            items: {
                /**
                 * Allow Overbooked
                 * @description Let the capacity fall below what is held and confirmed.
                 * @default false
                 */
                allow_overbooked?: boolean;
                /** Capacity */
                capacity: number;
                /** Name */
                name: string;
            }[];
        };
        /** PoolCheck */
        PoolCheck: {
            /** Name */
            name: string;
            /** Capacity */
            capacity: number;
            /** Held */
            held: number;
            /** Confirmed */
            confirmed: number;
            /**
             * Available
             * @description Negative while it is overbooked.
             */
            available: number;
            /** Created At */
            created_at: string;
            /** Counted Held */
            counted_held: number;
            /** Counted Confirmed */
            counted_confirmed: number;
            /**
             * Agrees
             * @description Null until the last page.
             */
            agrees: boolean | null;
            /** Changed Meanwhile */
            changed_meanwhile: boolean;
            /** Next Cursor */
            next_cursor: string | null;
        };
        /** Preview */
        Preview: {
            schedule: components["schemas"]["Schedule"];
            /** After */
            after?: string | null;
            /**
             * Count
             * @default 5
             */
            count?: number;
        };
        /** PutCalendar */
        PutCalendar: {
            /** Timezone */
            timezone: string;
            /**
             * Hours
             * @description Always open if left out.
             */
            hours?: components["schemas"]["Hours"][] | null;
            /** Holidays */
            holidays?: string | null;
            /**
             * Closed
             * @default []
             */
            closed?: string[];
            /**
             * Open
             * @description Holidays on which it opens as usual.
             * @default []
             */
            open?: string[];
            /**
             * Special Hours
             * @description They replace that date's usual hours, even on a holiday.
             * @default []
             */
            special_hours?: components["schemas"]["SpecialHours"][];
            /**
             * Holiday Categories
             * @description They add to the public holidays. The Python package `holidays` names them.
             * @default [
             *       "public"
             *     ]
             */
            holiday_categories?: string[];
        };
        /** PutDestination */
        PutDestination: {
            /**
             * Channel
             * @enum {string}
             */
            channel: "webhook" | "email" | "sms" | "eventbridge" | "sqs";
            /** Url */
            url?: string | null;
            /**
             * Headers
             * @description Never shown again. Left out, they stay; {} removes them.
             */
            headers?: {
                [key: string]: string;
            } | null;
            /** Queue Url */
            queue_url?: string | null;
            /** Sender */
            sender?: string | null;
            /** Reply To */
            reply_to?: string | null;
            /** Rate Per Second */
            rate_per_second?: number | null;
            /**
             * On Unknown
             * @description After an attempt that may have arrived, send again or wait for a person.
             */
            on_unknown?: ("retry" | "hold") | null;
            reports?: components["schemas"]["Reports"] | null;
            /** @description For those of its reminders that have none. */
            window?: components["schemas"]["Window"] | null;
            /**
             * Pages
             * @description False keeps its troubles out of the alarms and the age.
             * @default true
             */
            pages?: boolean;
            /**
             * Shadow
             * @description Schedule as usual, and send nothing. Left out, it stays.
             */
            shadow?: boolean | null;
            /**
             * Shadow Except
             * @description Recipients that a shadow still sends to. Left out, they stay.
             */
            shadow_except?: string[] | null;
            /** Secret */
            secret?: string | null;
        };
        /** PutPool */
        PutPool: {
            /**
             * Allow Overbooked
             * @description Let the capacity fall below what is held and confirmed.
             * @default false
             */
            allow_overbooked?: boolean;
            /** Capacity */
            capacity: number;
        };
        /** PutRule */
        PutRule: {
            /** Destination */
            destination: string;
            /**
             * Subject
             * @description Your name for what the work is about. You can list, cancel and erase by it.
             */
            subject?: string | null;
            /**
             * Recipient
             * @description An email address or a phone number.
             */
            recipient?: string | null;
            message?: components["schemas"]["Message"] | null;
            /**
             * Payload
             * @description Your own. With the recipient, messages and fallback, it may have 16 KiB.
             */
            payload?: {
                [key: string]: unknown;
            } | null;
            fallback?: components["schemas"]["Fallback"] | null;
            window?: components["schemas"]["Window"] | null;
            /**
             * Event Type
             * @description Your own name for the event. It replaces `type` in what is sent.
             */
            event_type?: string | null;
            schedule: components["schemas"]["Schedule"];
            /**
             * Catch Up
             * @default latest
             * @enum {string}
             */
            catch_up?: "latest" | "all" | "skip";
            /** Max Lateness Seconds */
            max_lateness_seconds?: number | null;
        };
        /** PutTimer */
        PutTimer: {
            /**
             * Dry Run
             * @description Store nothing. The reply is the same, and also has `effects`.
             * @default false
             */
            dry_run?: boolean;
            /**
             * Sequence
             * @description The caller's own version. A lower one is refused.
             */
            sequence?: number | null;
            /** Destination */
            destination: string;
            /**
             * Subject
             * @description Your name for what the work is about. You can list, cancel and erase by it.
             */
            subject?: string | null;
            /**
             * Recipient
             * @description An email address or a phone number.
             */
            recipient?: string | null;
            message?: components["schemas"]["Message"] | null;
            /**
             * Payload
             * @description Your own. With the recipient, messages and fallback, it may have 16 KiB.
             */
            payload?: {
                [key: string]: unknown;
            } | null;
            fallback?: components["schemas"]["Fallback"] | null;
            window?: components["schemas"]["Window"] | null;
            /**
             * Timezone
             * @description For its message, its days and a person's quiet hours. The default is message.timezone, and then a zone in brackets on its time.
             */
            timezone?: string | null;
            /**
             * Event Type
             * @description Your own name for the event. It replaces `type` in what is sent.
             */
            event_type?: string | null;
            /** At */
            at?: string | null;
            /** Delay Seconds */
            delay_seconds?: number | null;
            /**
             * Delay Days
             * @description In place of delay_seconds. Open days, on a calendar.
             */
            delay_days?: number | null;
            /**
             * Started At
             * @description Count the delay from here, and not from now.
             */
            started_at?: string | null;
            /**
             * Pauses
             * @description If this is left out, a put with the same started_at keeps the stored pauses.
             */
            pauses?: components["schemas"]["Pause"][] | null;
            /**
             * Restart
             * @description Start the countdown again, even if nothing else has changed, unless the sequence is a repeat.
             * @default false
             */
            restart?: boolean;
            /**
             * Steps
             * @default [
             *       {
             *         "name": "due",
             *         "offset_seconds": 0,
             *         "offset_days": null,
             *         "time": null,
             *         "destination": null,
             *         "recipient": null,
             *         "message": null,
             *         "if_past": "skip"
             *       }
             *     ]
             */
            steps?: components["schemas"]["NewStep"][];
            /**
             * Max Lateness Seconds
             * @description Fail a step as `too_late` if it would be later than this.
             */
            max_lateness_seconds?: number | null;
            /**
             * Calendar
             * @description The delay and the offsets count only its open time.
             */
            calendar?: string | null;
        };
        /** Receipt */
        Receipt: {
            /** Items */
            items: components["schemas"]["Touched"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
            /** Subject */
            subject: string;
            /** Erased At */
            erased_at: string | null;
            /** Not Reached */
            not_reached: string[];
        };
        /** Release */
        Release: {
            /**
             * Dry Run
             * @description Store nothing. The reply is the same, and also has `effects`.
             * @default false
             */
            dry_run?: boolean;
            /** Expected Version */
            expected_version?: number | null;
        };
        /** Reminder */
        Reminder: {
            /** Id */
            id: string;
            /** State */
            state: "pending" | "queued" | "sending" | "unknown" | "delivered" | "failed" | "cancelled" | "suppressed" | (string & {});
            /** Subject */
            subject: string | null;
            /** Recipient */
            recipient: string | null;
            /** Message */
            message: {
                [key: string]: string | null;
            } | null;
            /** Payload */
            payload: {
                [key: string]: unknown;
            } | null;
            /** Fallback */
            fallback: {
                [key: string]: unknown;
            } | null;
            /** Window */
            window: {
                [key: string]: string;
            } | null;
            /**
             * Timezone
             * @description The work's zone, however its request gave that.
             */
            timezone: string | null;
            /** Created At */
            created_at: string;
            /** Updated At */
            updated_at: string;
            /** Ended At */
            ended_at: string | null;
            /** Erased At */
            erased_at: string | null;
            /** Destination */
            destination: string;
            /** Key */
            key: string;
            /** Type */
            type: "reminder.due" | "timer.due" | "reservation.expiring" | "reservation.expired" | "reservation.confirmed" | "reservation.cancelled" | "reservation.released" | "reservation.changed" | "reminder.failed" | "reminder.unknown" | "reminder.bounced" | "reminder.delivered" | "reminder.suppressed" | "reminder.complained" | (string & {});
            /**
             * Event Type
             * @description What its receiver is told in place of `type`.
             */
            event_type: string | null;
            /** Reservation Id */
            reservation_id: string | null;
            /** Rule Id */
            rule_id: string | null;
            /** Timer Name */
            timer_name: string | null;
            /**
             * Trace Id
             * @description From the `traceparent` of the request that made it.
             */
            trace_id: string | null;
            /** Timer Step */
            timer_step: string | null;
            /**
             * Timer At
             * @description The timer's time, as this reminder names it.
             */
            timer_at: string | null;
            /**
             * Window In Force
             * @description While it is open, its own window or else its destination's, with its timezone.
             */
            window_in_force: {
                [key: string]: string;
            } | null;
            /**
             * Actions
             * @description The actions that apply now, each with what it would do.
             */
            actions: {
                [key: string]: string;
            };
            /**
             * Earlier Resolutions
             * @description Those that a retry has since undone.
             */
            earlier_resolutions: components["schemas"]["Resolution"][];
            /**
             * Report Keys
             * @description Of the reports of its endings.
             */
            report_keys: string[];
            /** Reason */
            reason: string | null;
            /** Due At */
            due_at: string;
            /** Deliver By */
            deliver_by: string | null;
            /** Next Attempt At */
            next_attempt_at: string | null;
            /** Attempt Count */
            attempt_count: number;
            /** Attempts */
            attempts: components["schemas"]["Attempt"][];
            /**
             * Retries
             * @description Each time that an operator retried it.
             */
            retries: components["schemas"]["Retry"][];
            /** Possible Duplicate */
            possible_duplicate: boolean;
            /**
             * Maybe Sent
             * @description An attempt's outcome was unknown, or the stack before a restore may have sent it.
             */
            maybe_sent: boolean;
            /** Cancel Requested */
            cancel_requested: boolean;
            /**
             * Can Retry
             * @description Whether an operator's retry would be taken now.
             */
            can_retry: boolean | null;
            /**
             * Ended By
             * @description The caller or operator who ended it, if one did.
             */
            ended_by: string | null;
            /**
             * Note
             * @description What the operator who resolved it wrote.
             */
            note: string | null;
            /**
             * Fallback Key
             * @description Once its fallback has been made.
             */
            fallback_key: string | null;
            /** Fallback For */
            fallback_for: {
                [key: string]: string;
            } | null;
            /**
             * Replay Of
             * @description If it is a replay, the first one's id and key.
             */
            replay_of: {
                [key: string]: string;
            } | null;
            /**
             * Report Of
             * @description If it is a report, the ending that it tells.
             */
            report_of: {
                [key: string]: unknown;
            } | null;
            /** @description What its provider has said of it since. */
            receipt: components["schemas"]["EmailReceipt"] | null;
            /**
             * Would Send
             * @description If its destination's shadow withheld it: its recipient, title and text, as they would have gone.
             */
            would_send: {
                [key: string]: string | null;
            } | null;
            /**
             * Why
             * @description A sentence on what happened, and what happens next.
             */
            why: string;
        };
        /** Replay */
        Replay: {
            /** Items */
            items: components["schemas"]["Replayed"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
            /**
             * Left Out
             * @description How many of this page's reminders are not sent again, by reason: not_delivered, purged, erased, is_replay, key_taken or unreadable.
             */
            left_out: {
                [key: string]: number;
            };
            /**
             * Effects
             * @description Of a dry run: what would be sent, dropped or moved.
             */
            effects?: string[] | null;
        };
        /**
         * Replayed
         * @description A reminder that a replay sends again.
         */
        Replayed: {
            /** Id */
            id: string;
            /** Key */
            key: string;
            /** Due At */
            due_at: string;
            /**
             * Replay Key
             * @description The key of the new reminder.
             */
            replay_key: string;
        };
        /** Reports */
        Reports: {
            /** Destination */
            destination: string;
            /**
             * On
             * @default [
             *       "failed",
             *       "unknown",
             *       "bounced"
             *     ]
             */
            on?: ("failed" | "unknown" | "bounced" | "delivered" | "suppressed" | "complained")[];
        };
        /** Reservation */
        Reservation: {
            /** Id */
            id: string;
            /** State */
            state: "held" | "confirmed" | "cancelled" | "expired" | "released" | (string & {});
            /** Subject */
            subject: string | null;
            /** Recipient */
            recipient: string | null;
            /** Message */
            message: {
                [key: string]: string | null;
            } | null;
            /** Payload */
            payload: {
                [key: string]: unknown;
            } | null;
            /** Fallback */
            fallback: {
                [key: string]: unknown;
            } | null;
            /** Window */
            window: {
                [key: string]: string;
            } | null;
            /**
             * Timezone
             * @description The work's zone, however its request gave that.
             */
            timezone: string | null;
            /** Created At */
            created_at: string;
            /** Updated At */
            updated_at: string;
            /** Ended At */
            ended_at: string | null;
            /** Erased At */
            erased_at: string | null;
            /** Destination */
            destination: string;
            /** Version */
            version: number;
            /** Expires At */
            expires_at: string;
            /** Expiry Destination */
            expiry_destination: string;
            /** Remind Before Seconds */
            remind_before_seconds: number[];
            /**
             * Reminders
             * @description The keys of its warnings: reservation-<id>-reminder, then that with /2 and so on. Its expiry notice has reservation-<id>-expiry. Its other notices' keys end in -confirmed, -cancelled, -released or -changed-<version>, with a suffix if you have used that key.
             */
            reminders: string[];
            /** Items */
            items: components["schemas"]["HeldItem"][];
            /** Notify On */
            notify_on: string[];
            /**
             * Ended By
             * @description Who confirmed, cancelled or released it.
             */
            ended_by: string | null;
            /**
             * Actions
             * @description The actions that apply now, each with what it would do.
             */
            actions: {
                [key: string]: string;
            };
            /**
             * Effects
             * @description Of a dry run: what would be sent, dropped or moved.
             */
            effects?: string[] | null;
        };
        /** Resolution */
        Resolution: {
            /** At */
            at: string;
            /** By */
            by: string | null;
            /** State */
            state: string;
            /** Note */
            note: string | null;
        };
        /** Resolve */
        Resolve: {
            /** Key */
            key?: string | null;
            /** Id */
            id?: string | null;
            /**
             * Expected Attempt Count
             * @description Refuse if it has had another attempt since you looked at it.
             */
            expected_attempt_count?: number | null;
            /**
             * State
             * @enum {string}
             */
            state: "delivered" | "failed";
            /** Note */
            note: string;
        };
        /** RestoreFinish */
        RestoreFinish: {
            /** Items */
            items: components["schemas"]["Settled"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
            /**
             * Restoring
             * @description It becomes false with the last page.
             */
            restoring: boolean;
            /** Ran Until */
            ran_until: string | null;
        };
        /** Retried */
        Retried: {
            /** Items */
            items: string[];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Warnings
             * @description Left out if empty.
             * @default []
             */
            warnings?: string[];
            /**
             * Effects
             * @description Of a dry run: what would be sent, dropped or moved.
             */
            effects?: string[] | null;
        };
        /** Retry */
        Retry: {
            /** At */
            at: string;
            /** By */
            by: string;
        };
        /** RetryAll */
        RetryAll: {
            /**
             * Dry Run
             * @description Only list what would be done.
             * @default false
             */
            dry_run?: boolean;
            /**
             * Limit
             * @default 100
             */
            limit?: number;
            /** Cursor */
            cursor?: string | null;
            /** Destination */
            destination: string;
            /**
             * Keys
             * @description Only these, such as the ones that a dry run listed.
             */
            keys?: string[] | null;
            /**
             * State
             * @enum {string}
             */
            state: "failed" | "unknown";
            /**
             * Unchanged Since
             * @description Leave out those that have changed after this, which makes the request safe to repeat.
             */
            unchanged_since?: string | null;
            /**
             * Allow Duplicate
             * @default false
             */
            allow_duplicate?: boolean;
        };
        /** RetryReminder */
        RetryReminder: {
            /** Key */
            key?: string | null;
            /** Id */
            id?: string | null;
            /**
             * Expected Attempt Count
             * @description Refuse if it has had another attempt since you looked at it.
             */
            expected_attempt_count?: number | null;
            /**
             * Allow Duplicate
             * @description Needed if it is unknown or has a fallback_key, since it may then arrive twice.
             * @default false
             */
            allow_duplicate?: boolean;
        };
        /** Revision */
        Revision: {
            /** Revision */
            revision: number;
            /** Revised At */
            revised_at: string;
            /** Revised By */
            revised_by: string;
            /** Destination */
            destination: string;
            /** Subject */
            subject: string | null;
            /** Event Type */
            event_type: string | null;
            /** Schedule */
            schedule: {
                [key: string]: unknown;
            };
            /** Catch Up */
            catch_up: string;
        };
        /** RotateSecret */
        RotateSecret: {
            /** Secret */
            secret?: string | null;
        };
        /** Rule */
        Rule: {
            /** Id */
            id: string;
            /**
             * State
             * @description If it is `unreadable`, put it again or delete it.
             */
            state: "active" | "paused" | "ended" | "deleted" | "unreadable" | (string & {});
            /** Subject */
            subject: string | null;
            /** Recipient */
            recipient: string | null;
            /** Message */
            message: {
                [key: string]: string | null;
            } | null;
            /** Payload */
            payload: {
                [key: string]: unknown;
            } | null;
            /** Fallback */
            fallback: {
                [key: string]: unknown;
            } | null;
            /** Window */
            window: {
                [key: string]: string;
            } | null;
            /**
             * Timezone
             * @description The work's zone, however its request gave that.
             */
            timezone: string | null;
            /** Created At */
            created_at: string;
            /** Updated At */
            updated_at: string;
            /** Ended At */
            ended_at: string | null;
            /** Erased At */
            erased_at: string | null;
            /** Destination */
            destination: string;
            /** Event Type */
            event_type: string | null;
            /** Schedule */
            schedule: {
                [key: string]: unknown;
            };
            /**
             * Description
             * @description Its schedule, in plain words.
             */
            description: string;
            /** Catch Up */
            catch_up: string;
            /** Revision */
            revision: number;
            /** Revised At */
            revised_at: string;
            /** Revised By */
            revised_by: string;
            /** Next At */
            next_at: string | null;
            /** Skipped Count */
            skipped_count: number;
            /**
             * Skipped Capped
             * @description It is a lower bound: a pause counts up to 1,000.
             */
            skipped_capped: boolean;
            last_skipped: components["schemas"]["Skipped"] | null;
            /**
             * Skips
             * @description Coming occurrences that will be dropped.
             */
            skips: string[];
            /**
             * Excluded
             * @description The local dates, and the times, that its rrule excludes.
             */
            excluded: string[];
            /** Max Lateness Seconds */
            max_lateness_seconds: number | null;
            /** Warnings */
            warnings: string[];
            /**
             * Ended By
             * @description Who deleted it.
             */
            ended_by: string | null;
            /**
             * Open Reminders
             * @description At most 100.
             */
            open_reminders: string[];
            /**
             * Effects
             * @description Of a dry run: what would be sent, dropped or moved.
             */
            effects?: string[] | null;
        };
        /** SavedDestination */
        SavedDestination: {
            /** Name */
            name: string;
            /** Channel */
            channel: "webhook" | "eventbridge" | "sqs" | "email" | "sms" | (string & {});
            /** Url */
            url: string | null;
            /** Sender */
            sender: string | null;
            /** Reply To */
            reply_to: string | null;
            /** Queue Url */
            queue_url: string | null;
            /** Header Names */
            header_names: string[];
            /** Rate Per Second */
            rate_per_second: number;
            /** On Unknown */
            on_unknown: string;
            /** Pages */
            pages: boolean;
            /** Reports */
            reports: {
                [key: string]: unknown;
            } | null;
            /** Window */
            window: {
                [key: string]: string;
            } | null;
            /** Paused */
            paused: boolean;
            /** Shadow */
            shadow: boolean;
            /** Shadow Except */
            shadow_except: string[];
            /** Created At */
            created_at: string;
            /** Updated At */
            updated_at: string;
            /**
             * Secret
             * @description Only in the reply that creates a webhook.
             */
            secret?: string | null;
        };
        /** SavedTimer */
        SavedTimer: {
            /** Id */
            id: string;
            /** State */
            state: "set" | "paused" | "done" | "cancelled" | (string & {});
            /** Subject */
            subject: string | null;
            /** Recipient */
            recipient: string | null;
            /** Message */
            message: {
                [key: string]: string | null;
            } | null;
            /** Payload */
            payload: {
                [key: string]: unknown;
            } | null;
            /** Fallback */
            fallback: {
                [key: string]: unknown;
            } | null;
            /** Window */
            window: {
                [key: string]: string;
            } | null;
            /**
             * Timezone
             * @description The work's zone, however its request gave that.
             */
            timezone: string | null;
            /** Created At */
            created_at: string;
            /** Updated At */
            updated_at: string;
            /** Ended At */
            ended_at: string | null;
            /** Erased At */
            erased_at: string | null;
            /** Name */
            name: string;
            /**
             * Destination
             * @description Null, like `at`, if it was cancelled before it was ever set.
             */
            destination: string | null;
            /** Event Type */
            event_type: string | null;
            /**
             * At
             * @description While it is paused, the time that it would have if it were resumed now.
             */
            at: string | null;
            /** Started At */
            started_at: string | null;
            /**
             * Pauses
             * @description Each has `from`, and `to` once it is over.
             */
            pauses: {
                [key: string]: string | null;
            }[];
            /**
             * Remaining Seconds
             * @description The open, unpaused time until `at`. It is negative once that has passed, and a cancel stops it.
             */
            remaining_seconds: number | null;
            /** Revision */
            revision: number;
            /** Sequence */
            sequence: number | null;
            /** Max Lateness Seconds */
            max_lateness_seconds: number | null;
            /** Calendar */
            calendar: string | null;
            /** Steps */
            steps: components["schemas"]["Step"][];
            /**
             * Ended By
             * @description Who cancelled it.
             */
            ended_by: string | null;
            /**
             * Actions
             * @description The actions that apply now, each with what it would do.
             */
            actions: {
                [key: string]: string;
            };
            /** Result */
            result: "created" | "moved" | "changed" | "paused" | "resumed" | "cancelled" | "unchanged" | (string & {});
            /**
             * Warnings
             * @description What was accepted, but may not be what the caller meant.
             */
            warnings: string[];
            /**
             * Effects
             * @description Of a dry run: what would be sent, dropped or moved.
             */
            effects?: string[] | null;
        };
        /** Schedule */
        Schedule: {
            /** Cron */
            cron?: string | null;
            /** Every Seconds */
            every_seconds?: number | null;
            /**
             * Timezone
             * @default UTC
             */
            timezone?: string;
            /** Starts At */
            starts_at?: string | null;
            /** Ends At */
            ends_at?: string | null;
            /**
             * On Gap
             * @default run
             * @enum {string}
             */
            on_gap?: "run" | "skip";
            /**
             * Rrule
             * @description RFC 5545, with any EXDATE lines. The local starts_at is DTSTART.
             */
            rrule?: string | null;
            /** Calendar */
            calendar?: string | null;
            /**
             * On Closed
             * @description skip if left out.
             */
            on_closed?: ("skip" | "next" | "previous") | null;
        };
        /** Scope */
        Scope: {
            /**
             * Destination
             * @description Every destination if left out.
             */
            destination?: string | null;
        };
        /** SetRate */
        SetRate: {
            /**
             * Destination
             * @description Every destination if left out.
             */
            destination?: string | null;
            /** Rate Per Second */
            rate_per_second: number;
            /** Cursor */
            cursor?: string | null;
        };
        /**
         * Settled
         * @description What finishing a restore does to one reminder, hold or rule.
         */
        Settled: {
            /** Kind */
            kind: string;
            /** Id */
            id: string;
            /** Key */
            key: string;
            /** Destination */
            destination: string;
            /**
             * Action
             * @description `resend` and `park` are for a reminder that the old stack may have sent.
             */
            action: "send" | "resend" | "park" | "drop" | "cancel" | "expire" | "skip" | "catch_up" | (string & {});
        };
        /** Skip */
        Skip: {
            /**
             * At
             * Format: date-time
             */
            at: string;
        };
        /** Skipped */
        Skipped: {
            /** First At */
            first_at: string;
            /** Last At */
            last_at: string;
            /** Count */
            count: number;
        };
        /** SpecialHours */
        SpecialHours: {
            /** From */
            from: string;
            /**
             * To
             * @description Not included. Earlier than `from` for a night shift.
             */
            to: string;
            /**
             * Date
             * Format: date
             */
            date: string;
        };
        /** Status */
        Status: {
            /** Paused */
            paused: boolean;
            /** Last Pass At */
            last_pass_at: string | null;
            /** Oldest Due Age Seconds */
            oldest_due_age_seconds: number;
            /** Oldest Due Key */
            oldest_due_key: string | null;
            /**
             * Version
             * @description Of the release that is deployed.
             */
            version: string;
            /**
             * Restoring
             * @description Nothing is sent or expires until the restore is finished.
             */
            restoring: boolean;
            /** Now */
            now: string;
            /** Allowed Lateness Seconds */
            allowed_lateness_seconds: number;
            /** Overdue Reservations */
            overdue_reservations: number;
            /** Overdue Rules */
            overdue_rules: number;
            /** Destinations */
            destinations: components["schemas"]["DestinationStatus"][];
            /** Destination Count */
            destination_count: number | null;
            /**
             * Destinations Capped
             * @description Only the worst off are listed, at most 100.
             */
            destinations_capped: boolean;
            /**
             * Troubled Left Out
             * @description How many that are in trouble, or may be, are not listed.
             */
            troubled_left_out: number;
            /**
             * Losing Work
             * @description The destinations that page, and are failing or have had a reminder fail in the last hour.
             */
            losing_work: string[];
            /**
             * Calendar Edits
             * @description Those that are still being applied to open work.
             */
            calendar_edits: components["schemas"]["CalendarEdit"][];
            /**
             * Own Pauses
             * @description The destinations that were paused by name, and by whom. Resuming all lifts these too.
             */
            own_pauses: {
                [key: string]: string | null;
            };
        };
        /** Step */
        Step: {
            /** Name */
            name: string;
            /** Due At */
            due_at: string;
            /**
             * Key
             * @description Its reminder's. Null if it was skipped, or waits for a resume.
             */
            key: string | null;
            /** Offset Seconds */
            offset_seconds: number;
            /** Offset Days */
            offset_days: number | null;
            /** Time */
            time: string | null;
            /** If Past */
            if_past: "skip" | "send" | (string & {});
            /** Destination */
            destination: string;
            /** Recipient */
            recipient: string | null;
            /** Message */
            message: {
                [key: string]: string | null;
            } | null;
            /**
             * State
             * @description Its reminder's. With none, it is `skipped` if its time had passed, `paused` until a resume, `suppressed` if the timer was cancelled while paused, or `purged`.
             */
            state: "pending" | "queued" | "sending" | "unknown" | "delivered" | "failed" | "cancelled" | "suppressed" | "skipped" | "purged" | "paused" | (string & {});
            /**
             * Reason
             * @description Its reminder's, or `already_past` if it was skipped.
             */
            reason: string | null;
            receipt: components["schemas"]["EmailReceipt"] | null;
            /** Fallback Key */
            fallback_key: string | null;
            /**
             * Sends At
             * @description When it is expected to go, given its window. Null if it will not go.
             */
            sends_at: string | null;
            /**
             * Sent At
             * @description When its first attempt began.
             */
            sent_at: string | null;
            /** Why */
            why: string;
        };
        /** StepTime */
        StepTime: {
            /** Name */
            name: string;
            /** Due At */
            due_at: string;
            /**
             * Key
             * @description Its reminder's. Null if it was skipped, or waits for a resume.
             */
            key: string | null;
        };
        /** SubjectAction */
        SubjectAction: {
            /**
             * Dry Run
             * @description Only list what would be done.
             * @default false
             */
            dry_run?: boolean;
            /**
             * Limit
             * @default 100
             */
            limit?: number;
            /** Cursor */
            cursor?: string | null;
            /** Subject */
            subject: string;
        };
        /** Sweep */
        Sweep: {
            /** Cursor */
            cursor?: string | null;
        };
        /** Switch */
        Switch: {
            /** Destination */
            destination: string | null;
            /** Paused */
            paused: boolean;
        };
        /** Target */
        Target: {
            /** Key */
            key?: string | null;
            /** Id */
            id?: string | null;
        };
        /** Timer */
        Timer: {
            /** Id */
            id: string;
            /** State */
            state: "set" | "paused" | "done" | "cancelled" | (string & {});
            /** Subject */
            subject: string | null;
            /** Recipient */
            recipient: string | null;
            /** Message */
            message: {
                [key: string]: string | null;
            } | null;
            /** Payload */
            payload: {
                [key: string]: unknown;
            } | null;
            /** Fallback */
            fallback: {
                [key: string]: unknown;
            } | null;
            /** Window */
            window: {
                [key: string]: string;
            } | null;
            /**
             * Timezone
             * @description The work's zone, however its request gave that.
             */
            timezone: string | null;
            /** Created At */
            created_at: string;
            /** Updated At */
            updated_at: string;
            /** Ended At */
            ended_at: string | null;
            /** Erased At */
            erased_at: string | null;
            /** Name */
            name: string;
            /**
             * Destination
             * @description Null, like `at`, if it was cancelled before it was ever set.
             */
            destination: string | null;
            /** Event Type */
            event_type: string | null;
            /**
             * At
             * @description While it is paused, the time that it would have if it were resumed now.
             */
            at: string | null;
            /** Started At */
            started_at: string | null;
            /**
             * Pauses
             * @description Each has `from`, and `to` once it is over.
             */
            pauses: {
                [key: string]: string | null;
            }[];
            /**
             * Remaining Seconds
             * @description The open, unpaused time until `at`. It is negative once that has passed, and a cancel stops it.
             */
            remaining_seconds: number | null;
            /** Revision */
            revision: number;
            /** Sequence */
            sequence: number | null;
            /** Max Lateness Seconds */
            max_lateness_seconds: number | null;
            /** Calendar */
            calendar: string | null;
            /** Steps */
            steps: components["schemas"]["Step"][];
            /**
             * Ended By
             * @description Who cancelled it.
             */
            ended_by: string | null;
            /**
             * Actions
             * @description The actions that apply now, each with what it would do.
             */
            actions: {
                [key: string]: string;
            };
        };
        /** TimerBatch */
        TimerBatch: {
            /** Items */
            items: {
                /**
                 * Dry Run
                 * @description Store nothing. The reply is the same, and also has `effects`.
                 * @default false
                 */
                dry_run?: boolean;
                /**
                 * Sequence
                 * @description The caller's own version. A lower one is refused.
                 */
                sequence?: number | null;
                /** Destination */
                destination: string;
                /**
                 * Subject
                 * @description Your name for what the work is about. You can list, cancel and erase by it.
                 */
                subject?: string | null;
                /**
                 * Recipient
                 * @description An email address or a phone number.
                 */
                recipient?: string | null;
                message?: components["schemas"]["Message"] | null;
                /**
                 * Payload
                 * @description Your own. With the recipient, messages and fallback, it may have 16 KiB.
                 */
                payload?: {
                    [key: string]: unknown;
                } | null;
                fallback?: components["schemas"]["Fallback"] | null;
                window?: components["schemas"]["Window"] | null;
                /**
                 * Timezone
                 * @description For its message, its days and a person's quiet hours. The default is message.timezone, and then a zone in brackets on its time.
                 */
                timezone?: string | null;
                /**
                 * Event Type
                 * @description Your own name for the event. It replaces `type` in what is sent.
                 */
                event_type?: string | null;
                /** At */
                at?: string | null;
                /** Delay Seconds */
                delay_seconds?: number | null;
                /**
                 * Delay Days
                 * @description In place of delay_seconds. Open days, on a calendar.
                 */
                delay_days?: number | null;
                /**
                 * Started At
                 * @description Count the delay from here, and not from now.
                 */
                started_at?: string | null;
                /**
                 * Pauses
                 * @description If this is left out, a put with the same started_at keeps the stored pauses.
                 */
                pauses?: components["schemas"]["Pause"][] | null;
                /**
                 * Restart
                 * @description Start the countdown again, even if nothing else has changed, unless the sequence is a repeat.
                 * @default false
                 */
                restart?: boolean;
                /**
                 * Steps
                 * @default [
                 *       {
                 *         "name": "due",
                 *         "offset_seconds": 0,
                 *         "offset_days": null,
                 *         "time": null,
                 *         "destination": null,
                 *         "recipient": null,
                 *         "message": null,
                 *         "if_past": "skip"
                 *       }
                 *     ]
                 */
                steps?: components["schemas"]["NewStep"][];
                /**
                 * Max Lateness Seconds
                 * @description Fail a step as `too_late` if it would be later than this.
                 */
                max_lateness_seconds?: number | null;
                /**
                 * Calendar
                 * @description The delay and the offsets count only its open time.
                 */
                calendar?: string | null;
                /** Name */
                name: string;
            }[];
        };
        /** TimerRevision */
        TimerRevision: {
            /** Revision */
            revision: number;
            /** Revised At */
            revised_at: string;
            /** Revised By */
            revised_by: string;
            /** State */
            state: "set" | "paused" | "done" | "cancelled" | (string & {});
            /** Changed */
            changed: string[];
            /** At */
            at: string | null;
            /** Sequence */
            sequence: number | null;
            /** Steps */
            steps: components["schemas"]["StepTime"][];
        };
        /** Touched */
        Touched: {
            /** Kind */
            kind: string;
            /** Id */
            id: string;
            /** Key */
            key: string;
            /** State */
            state: string;
            /**
             * In Flight
             * @description An attempt had started, and may still arrive.
             */
            in_flight: boolean;
        };
        /** Transition */
        Transition: {
            /** Expected Version */
            expected_version?: number | null;
        };
        /**
         * Update
         * @description What is left out stays. Null removes a recipient, message or payload.
         */
        Update: {
            /**
             * Dry Run
             * @description Store nothing. The reply is the same, and also has `effects`.
             * @default false
             */
            dry_run?: boolean;
            /** Expected Version */
            expected_version?: number | null;
            /** Expires At */
            expires_at?: string | null;
            /** Items */
            items?: components["schemas"]["Item"][] | null;
            /** Remind Before Seconds */
            remind_before_seconds?: number[] | null;
            /** Timezone */
            timezone?: string | null;
            /** Recipient */
            recipient?: string | null;
            message?: components["schemas"]["Message"] | null;
            /** Payload */
            payload?: {
                [key: string]: unknown;
            } | null;
        };
        /**
         * Window
         * @description A calendar that a reminder may be sent within.
         */
        Window: {
            /** Calendar */
            calendar: string;
            /**
             * Timezone
             * @description Read the calendar in this zone, and not the work's.
             */
            timezone?: string | null;
            /**
             * When Closed
             * @default wait
             * @enum {string}
             */
            when_closed?: "wait" | "skip";
        };
        /** ProblemDetails */
        Problem: {
            /** Type */
            type: string;
            /** Title */
            title: string;
            /** Status */
            status: number;
            /** Code */
            code: string;
            /** Detail */
            detail: string;
        };
        /** DueData */
        DueData: {
            /** Id */
            id: string;
            /** Key */
            key: string;
            /** Subject */
            subject: string | null;
            /** Destination */
            destination: string;
            /** Recipient */
            recipient: string | null;
            message: components["schemas"]["EventMessage"] | null;
            /** Payload */
            payload: {
                [key: string]: unknown;
            } | null;
            reservation: components["schemas"]["EventReservation"] | null;
            /**
             * @description Only on a fallback.
             * @default null
             */
            fallback_for?: components["schemas"]["EventReminder"] | null;
            /**
             * @description Only if a rule made it.
             * @default null
             */
            rule?: components["schemas"]["EventRule"] | null;
        };
        /**
         * DueEvent
         * @description A reminder's time has come, or a rule's.
         */
        DueEvent: {
            /**
             * Timestamp
             * Format: date-time
             * @description When it was due.
             */
            timestamp: string;
            /**
             * Type
             * @constant
             */
            type: "reminder.due";
            data: components["schemas"]["DueData"];
        };
        /** EventEnding */
        EventEnding: {
            /** Id */
            id: string;
            /** Key */
            key: string;
            /** Destination */
            destination: string;
            /** State */
            state: "pending" | "queued" | "sending" | "unknown" | "delivered" | "failed" | "cancelled" | "suppressed" | (string & {});
            /** Reason */
            reason: string | null;
            /** Attempt Count */
            attempt_count: number;
        };
        /** EventItem */
        EventItem: {
            /** Pool */
            pool: string;
            /** Quantity */
            quantity: number;
        };
        /**
         * EventMessage
         * @description With its placeholders filled in.
         */
        EventMessage: {
            /** Title */
            title: string | null;
            /** Text */
            text: string | null;
            /**
             * Html
             * @default null
             */
            html?: string | null;
        };
        /** EventReminder */
        EventReminder: {
            /** Id */
            id: string;
            /** Key */
            key: string;
        };
        /** EventReservation */
        EventReservation: {
            /** Id */
            id: string;
            /**
             * Expires At
             * Format: date-time
             */
            expires_at: string;
            /** Version */
            version: number;
            /** Items */
            items: components["schemas"]["EventItem"][];
        };
        /** EventRule */
        EventRule: {
            /** Id */
            id: string;
            /** Revision */
            revision: number;
        };
        /** EventTimer */
        EventTimer: {
            /** Name */
            name: string;
            /** Revision */
            revision: number;
            /** Step */
            step: string;
            /**
             * At
             * Format: date-time
             */
            at: string;
        };
        /** ReportData */
        ReportData: {
            /** Id */
            id: string;
            /** Key */
            key: string;
            /** Subject */
            subject: string | null;
            /** Destination */
            destination: string;
            /** Recipient */
            recipient: string | null;
            message: components["schemas"]["EventMessage"] | null;
            /** Payload */
            payload: {
                [key: string]: unknown;
            } | null;
            reservation: components["schemas"]["EventReservation"] | null;
            /**
             * @description Only on a fallback.
             * @default null
             */
            fallback_for?: components["schemas"]["EventReminder"] | null;
            reminder: components["schemas"]["EventEnding"];
        };
        /**
         * ReportEvent
         * @description A report of how another reminder ended.
         */
        ReportEvent: {
            /**
             * Timestamp
             * Format: date-time
             * @description When it was due.
             */
            timestamp: string;
            /**
             * Type
             * @enum {string}
             */
            type: "reminder.failed" | "reminder.unknown" | "reminder.bounced" | "reminder.delivered" | "reminder.suppressed" | "reminder.complained";
            data: components["schemas"]["ReportData"];
        };
        /** ReservationData */
        ReservationData: {
            /** Id */
            id: string;
            /** Key */
            key: string;
            /** Subject */
            subject: string | null;
            /** Destination */
            destination: string;
            /** Recipient */
            recipient: string | null;
            message: components["schemas"]["EventMessage"] | null;
            /** Payload */
            payload: {
                [key: string]: unknown;
            } | null;
            reservation: components["schemas"]["EventReservation"];
            /**
             * @description Only on a fallback.
             * @default null
             */
            fallback_for?: components["schemas"]["EventReminder"] | null;
        };
        /**
         * ReservationEvent
         * @description A hold is about to end, or has ended, or a booking has been changed or released.
         */
        ReservationEvent: {
            /**
             * Timestamp
             * Format: date-time
             * @description When it was due.
             */
            timestamp: string;
            /**
             * Type
             * @enum {string}
             */
            type: "reservation.expiring" | "reservation.expired" | "reservation.confirmed" | "reservation.cancelled" | "reservation.changed" | "reservation.released";
            data: components["schemas"]["ReservationData"];
        };
        /** TimerData */
        TimerData: {
            /** Id */
            id: string;
            /** Key */
            key: string;
            /** Subject */
            subject: string | null;
            /** Destination */
            destination: string;
            /** Recipient */
            recipient: string | null;
            message: components["schemas"]["EventMessage"] | null;
            /** Payload */
            payload: {
                [key: string]: unknown;
            } | null;
            reservation: components["schemas"]["EventReservation"] | null;
            /**
             * @description Only on a fallback.
             * @default null
             */
            fallback_for?: components["schemas"]["EventReminder"] | null;
            timer: components["schemas"]["EventTimer"];
        };
        /**
         * TimerEvent
         * @description A step of a timer is due.
         */
        TimerEvent: {
            /**
             * Timestamp
             * Format: date-time
             * @description When it was due.
             */
            timestamp: string;
            /**
             * Type
             * @constant
             */
            type: "timer.due";
            data: components["schemas"]["TimerData"];
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    get_calendar: {
        parameters: {
            query?: {
                since?: string | null;
                until?: string | null;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Calendar"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    put_calendar: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PutCalendar"];
            };
        };
        responses: {
            /** @description Saved */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Calendar"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Calendar"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    delete_calendar: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Deleted */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    get_destination: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Destination"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    put_destination: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PutDestination"];
            };
        };
        responses: {
            /** @description Saved */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SavedDestination"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SavedDestination"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    delete_destination: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Deleted */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    rotate_secret: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RotateSecret"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["NewSecret"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    get_reminder: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reminder"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    confirm_reservation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Transition"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    cancel_reservation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Cancel"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    release_reservation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Release"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    extend_reservation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Extend"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    get_reservation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    update_reservation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Update"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    get_pool: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Pool"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    put_pool: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PutPool"];
            };
        };
        responses: {
            /** @description Saved */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Pool"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Pool"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    delete_pool: {
        parameters: {
            query?: {
                forget_bookings?: boolean;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Deleted */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    adjust_pool: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Adjust"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Pool"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    check_pool: {
        parameters: {
            query?: {
                cursor?: string | null;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["PoolCheck"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    get_rule: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rule"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    put_rule: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PutRule"];
            };
        };
        responses: {
            /** @description Saved */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rule"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rule"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    delete_rule: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Deleted */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    pause_rule: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MayBeDry"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rule"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    resume_rule: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MayBeDry"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rule"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    skip_occurrence: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Skip"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Rule"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    list_revisions: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Revision_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    compare_occurrences: {
        parameters: {
            query?: {
                since?: string | null;
                until?: string | null;
                order?: ("asc" | "desc") | null;
                include_closed?: boolean;
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Occurrence_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    backfill_rule: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Backfill"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_str_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    get_timer: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Timer"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    put_timer: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PutTimer"];
            };
        };
        responses: {
            /** @description Saved */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SavedTimer"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SavedTimer"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    move_timer: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["MoveTimer"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SavedTimer"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    pause_timer: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Happened"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SavedTimer"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    resume_timer: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Happened"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SavedTimer"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    cancel_timer: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Happened"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["SavedTimer"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    list_timer_revisions: {
        parameters: {
            query?: {
                order?: ("asc" | "desc") | null;
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_TimerRevision_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    list_timer_sent: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Reminder_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    erase_destination: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Bulk"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["DestinationReceipt"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    get_openapi: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": {
                        [key: string]: unknown;
                    };
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    list_calendars: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Calendar_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    list_destinations: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Destination_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    pause: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Scope"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Switch"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    resume: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Scope"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Switch"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    set_rate: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SetRate"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Destination_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    list_reminders: {
        parameters: {
            query?: {
                key?: string | null;
                subject?: string | null;
                state?: ("open" | "pending" | "queued" | "sending" | "delivered" | "failed" | "unknown" | "cancelled" | "suppressed") | null;
                destination?: string | null;
                due?: boolean;
                maybe_sent?: boolean;
                since?: string | null;
                until?: string | null;
                order?: ("asc" | "desc") | null;
                ended_since?: string | null;
                ended_until?: string | null;
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Reminder_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    create_reminder: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewReminder"];
            };
        };
        responses: {
            /** @description Created before */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reminder"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reminder"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    create_reminders: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Batch"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["BatchResults"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    cancel_reminder: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Target"];
            };
        };
        responses: {
            /** @description Cancelled */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reminder"];
                };
            };
            /** @description An attempt is in flight; none follows it */
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reminder"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    resolve_reminder: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Resolve"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reminder"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    retry_reminder: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RetryReminder"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reminder"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    retry_all: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["RetryAll"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Retried"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    replay_reminders: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewReplay"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Replay"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    add_receipt: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewReceipt"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reminder"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    add_opt_out: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Address"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["OptOut"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    add_opt_outs: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["OptOutBatch"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["BatchResults"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    remove_opt_out: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Address"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["OptOut"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    check_opt_out: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Address"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["OptOut"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    list_reservations: {
        parameters: {
            query?: {
                subject?: string | null;
                state?: ("held" | "confirmed" | "cancelled" | "expired" | "released") | null;
                pool?: string | null;
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Reservation_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    create_reservation: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["NewReservation"];
            };
        };
        responses: {
            /** @description Created before */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            /** @description Created */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    put_pools: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["PoolBatch"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["BatchResults"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    list_pools: {
        parameters: {
            query?: {
                prefix?: string | null;
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Pool_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    list_rules: {
        parameters: {
            query?: {
                subject?: string | null;
                include_deleted?: boolean;
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Rule_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    preview_schedule: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Preview"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Occurrences"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    put_timers: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["TimerBatch"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["BatchResults"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    list_timers: {
        parameters: {
            query?: {
                subject?: string | null;
                state?: ("set" | "paused" | "done" | "cancelled") | null;
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Timer_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    get_status: {
        parameters: {
            query?: {
                prefix?: string | null;
                destination?: string | null;
                worst_first?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Status"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    list_audit: {
        parameters: {
            query?: {
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_AuditEntry_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    finish_restore: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Bulk"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["RestoreFinish"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    cancel_subject: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SubjectAction"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Touched_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    erase_subject: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["SubjectAction"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Receipt"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    search_archive: {
        parameters: {
            query?: {
                key?: string | null;
                subject?: string | null;
                since?: string | null;
                until?: string | null;
                limit?: number;
                cursor?: string | null;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_dict_str__Any__"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
    sweep: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["Sweep"];
            };
        };
        responses: {
            /** @description Successful Response */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_str_"];
                };
            };
            /** @description A problem */
            500: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
            /** @description A problem */
            "4XX": {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/problem+json": components["schemas"]["Problem"];
                };
            };
        };
    };
}

export const ROUTES = {
    get_calendar: ["GET", "/v1/calendars/{name}"],
    put_calendar: ["PUT", "/v1/calendars/{name}"],
    delete_calendar: ["DELETE", "/v1/calendars/{name}"],
    get_destination: ["GET", "/v1/destinations/{name}"],
    put_destination: ["PUT", "/v1/destinations/{name}"],
    delete_destination: ["DELETE", "/v1/destinations/{name}"],
    rotate_secret: ["POST", "/v1/destinations/{name}/rotate-secret"],
    get_reminder: ["GET", "/v1/reminders/{id}"],
    confirm_reservation: ["POST", "/v1/reservations/{id}/confirm"],
    cancel_reservation: ["POST", "/v1/reservations/{id}/cancel"],
    release_reservation: ["POST", "/v1/reservations/{id}/release"],
    extend_reservation: ["POST", "/v1/reservations/{id}/extend"],
    get_reservation: ["GET", "/v1/reservations/{id}"],
    update_reservation: ["PATCH", "/v1/reservations/{id}"],
    get_pool: ["GET", "/v1/pools/{name}"],
    put_pool: ["PUT", "/v1/pools/{name}"],
    delete_pool: ["DELETE", "/v1/pools/{name}"],
    adjust_pool: ["POST", "/v1/pools/{name}/adjust"],
    check_pool: ["GET", "/v1/pools/{name}/check"],
    get_rule: ["GET", "/v1/rules/{id}"],
    put_rule: ["PUT", "/v1/rules/{id}"],
    delete_rule: ["DELETE", "/v1/rules/{id}"],
    pause_rule: ["POST", "/v1/rules/{id}/pause"],
    resume_rule: ["POST", "/v1/rules/{id}/resume"],
    skip_occurrence: ["POST", "/v1/rules/{id}/skip"],
    list_revisions: ["GET", "/v1/rules/{id}/revisions"],
    compare_occurrences: ["GET", "/v1/rules/{id}/occurrences"],
    backfill_rule: ["POST", "/v1/rules/{id}/backfill"],
    get_timer: ["GET", "/v1/timers/{name}"],
    put_timer: ["PUT", "/v1/timers/{name}"],
    move_timer: ["POST", "/v1/timers/{name}/move"],
    pause_timer: ["POST", "/v1/timers/{name}/pause"],
    resume_timer: ["POST", "/v1/timers/{name}/resume"],
    cancel_timer: ["POST", "/v1/timers/{name}/cancel"],
    list_timer_revisions: ["GET", "/v1/timers/{name}/revisions"],
    list_timer_sent: ["GET", "/v1/timers/{name}/sent"],
    erase_destination: ["POST", "/v1/destinations/{name}/erase"],
    get_openapi: ["GET", "/v1/openapi.json"],
    list_calendars: ["GET", "/v1/calendars"],
    list_destinations: ["GET", "/v1/destinations"],
    pause: ["POST", "/v1/pause"],
    resume: ["POST", "/v1/resume"],
    set_rate: ["POST", "/v1/rate"],
    list_reminders: ["GET", "/v1/reminders"],
    create_reminder: ["POST", "/v1/reminders"],
    create_reminders: ["POST", "/v1/reminders/batch"],
    cancel_reminder: ["POST", "/v1/reminders/cancel"],
    resolve_reminder: ["POST", "/v1/reminders/resolve"],
    retry_reminder: ["POST", "/v1/reminders/retry"],
    retry_all: ["POST", "/v1/reminders/retry-all"],
    replay_reminders: ["POST", "/v1/reminders/replay"],
    add_receipt: ["POST", "/v1/reminders/receipt"],
    add_opt_out: ["POST", "/v1/opt-outs"],
    add_opt_outs: ["POST", "/v1/opt-outs/batch"],
    remove_opt_out: ["POST", "/v1/opt-outs/remove"],
    check_opt_out: ["POST", "/v1/opt-outs/check"],
    list_reservations: ["GET", "/v1/reservations"],
    create_reservation: ["POST", "/v1/reservations"],
    put_pools: ["POST", "/v1/pools/batch"],
    list_pools: ["GET", "/v1/pools"],
    list_rules: ["GET", "/v1/rules"],
    preview_schedule: ["POST", "/v1/schedules/preview"],
    put_timers: ["POST", "/v1/timers/batch"],
    list_timers: ["GET", "/v1/timers"],
    get_status: ["GET", "/v1/status"],
    list_audit: ["GET", "/v1/audit"],
    finish_restore: ["POST", "/v1/restore/finish"],
    cancel_subject: ["POST", "/v1/subjects/cancel"],
    erase_subject: ["POST", "/v1/subjects/erase"],
    search_archive: ["GET", "/v1/archive"],
    sweep: ["POST", "/v1/retention/sweep"],
} as const;
