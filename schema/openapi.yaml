components:
  schemas:
    Acknowledged:
      properties:
        records:
          format: int64
          type: integer
      required:
        - records
      type: object
    Acknowledgement:
      properties:
        at:
          format: date-time
          type: string
        by:
          type: string
        note:
          type: string
      required:
        - at
        - by
      type: object
    Adjustment:
      properties:
        amount:
          description: Below 0 for a discount
          format: int64
          type: integer
        kind:
          enum:
            - discount
            - tax
            - shipping
            - tip
            - fee
          type: string
      required:
        - kind
        - amount
      type: object
    Amended:
      properties:
        at:
          format: date-time
          type: string
        by:
          type: string
        from:
          format: int64
          type: integer
        note:
          type: string
        to:
          format: int64
          type: integer
      required:
        - from
        - to
        - by
        - at
      type: object
    Amendment:
      properties:
        amount:
          format: int64
          maximum: 9007199254740991
          minimum: 0
          type: integer
        by:
          description: Who decides, if the token is the admin token. A named token always decides under its own name
          maxLength: 100
          type: string
        note:
          maxLength: 2000
          type: string
      required:
        - amount
      type: object
    Attachment:
      properties:
        by:
          description: Who decides, if the token is the admin token. A named token always decides under its own name
          maxLength: 100
          type: string
        move:
          description: Take the payment also from a registered order, which then gets a review
          type: boolean
        note:
          maxLength: 2000
          type: string
        order_id:
          type: string
      required:
        - order_id
      type: object
    Change:
      properties:
        at:
          format: date-time
          type: string
        from:
          type: string
        to:
          type: string
        type:
          type: string
        version:
          format: int64
          type: integer
      required:
        - version
        - type
        - from
        - to
        - at
      type: object
    Changes:
      properties:
        data:
          description: CloudEvents as in order-status.schema.json, each order's oldest first
          items: {}
          type: array
        next:
          description: The cursor after them, also if there are none
          type: string
      required:
        - data
        - next
      type: object
    Correction:
      properties:
        captured:
          format: int64
          type: integer
        closed:
          description: The reasons of the reviews that closed
          items:
            type: string
          type: array
        currency:
          type: string
        from:
          description: Empty for an order that is not registered
          type: string
        opened:
          description: The reasons of the reviews that opened
          items:
            type: string
          type: array
        order_id:
          type: string
        refunded:
          format: int64
          type: integer
        to:
          type: string
      required:
        - order_id
        - from
        - to
        - currency
        - captured
        - refunded
        - opened
        - closed
      type: object
    Decision:
      properties:
        action:
          enum:
            - accept
            - dismiss
            - attach
            - detach
          type: string
        at:
          format: date-time
          type: string
        by:
          type: string
        note:
          type: string
        other_order_id:
          description: The order that an attached payment came from, or that a detached one went to
          type: string
        payment_id:
          description: The one that was attached, or moved to another order
          type: string
        reason:
          description: The review's
          type: string
        review_id:
          type: string
      required:
        - action
        - by
        - at
      type: object
    Delivery:
      properties:
        attempts:
          format: int64
          type: integer
        destination:
          type: string
        event_id:
          type: string
        last_answer:
          description: The start of the receiver's text, or why there was no answer
          type: string
        last_attempt_at:
          format: date-time
          type: string
        last_status:
          description: The HTTP status of the last attempt; absent if there was no answer
          format: int64
          type: integer
        next_attempt_at:
          description: The earliest time of the next attempt; absent while it waits behind another event of its order
          format: date-time
          type: string
        order_id:
          type: string
        published_at:
          format: date-time
          type: string
        ship:
          description: It is the event that says to ship its order
          type: boolean
        type:
          type: string
        webhook_id:
          description: The header webhook-id of its requests
          type: string
      required:
        - destination
        - order_id
        - event_id
        - webhook_id
        - type
        - ship
        - published_at
        - attempts
      type: object
    DeliveryAction:
      properties:
        action:
          enum:
            - retry
            - skip
            - pause
            - resume
            - acknowledge
          type: string
        at:
          format: date-time
          type: string
        by:
          type: string
        event_id:
          type: string
        note:
          type: string
        order_id:
          type: string
      required:
        - at
        - action
        - by
      type: object
    DeliveryChange:
      properties:
        destination:
          type: string
        events:
          description: The waiting events that a retry brought forward, or that a skip gave up
          format: int64
          type: integer
      required:
        - destination
        - events
      type: object
    Destination:
      properties:
        actions:
          description: The last 10 acts of operators, newest first
          items:
            $ref: "#/components/schemas/DeliveryAction"
          type: array
        backlog:
          description: Records of the status topic that are not yet delivered, left out or waiting
          format: int64
          type: integer
        gap:
          description: How the status topic lost events that it may not have got. It stays until it is acknowledged
          type: string
        gap_at:
          format: date-time
          type: string
        name:
          type: string
        oldest_at:
          description: When its oldest undelivered event was published; absent if there is none
          format: date-time
          type: string
        paused:
          description: An operator has paused it
          type: boolean
        state:
          description: It is paused once its last request has ended, and stopped while no processor delivers to it
          enum:
            - up
            - failing
            - down
            - paused
            - stopped
          type: string
        waiting:
          description: Events that wait in the database, which the deliveries list
          format: int64
          type: integer
      required:
        - name
        - state
        - paused
        - waiting
        - backlog
        - actions
      type: object
    ErrorDetail:
      properties:
        location:
          description: Where the error occurred, e.g. 'body.items[3].tags' or 'path.thing-id'
          type: string
        message:
          description: Error message text
          type: string
        value:
          description: The value at the given location
      type: object
    ErrorModel:
      properties:
        detail:
          description: A human-readable explanation specific to this occurrence of the problem.
          examples:
            - Property foo is required but is missing.
          type: string
        errors:
          description: Optional list of individual error details
          items:
            $ref: "#/components/schemas/ErrorDetail"
          type: array
        instance:
          description: A URI reference that identifies the specific occurrence of the problem.
          examples:
            - https://example.com/error-log/abc123
          format: uri
          type: string
        status:
          description: HTTP status code
          examples:
            - 400
          format: int64
          type: integer
        title:
          description: A short, human-readable summary of the problem type. This value should not change between occurrences of the error.
          examples:
            - Bad Request
          type: string
        type:
          default: about:blank
          description: A URI reference to human-readable documentation for the error.
          examples:
            - https://example.com/errors/example
          format: uri
          type: string
      type: object
    Event:
      properties:
        decision:
          $ref: "#/components/schemas/Decision"
          description: Of an operator's event
        endpoint:
          type: string
        event_id:
          type: string
        offset:
          format: int64
          type: integer
        order_id:
          type: string
        outcome:
          description: "stale: it added nothing. held: its order is not registered yet"
          enum:
            - applied
            - stale
            - held
          type: string
        partition:
          description: Its record's partition in the raw topic
          format: int32
          type: integer
        payment_id:
          type: string
        received_at:
          format: date-time
          type: string
        source:
          type: string
        type:
          type: string
      required:
        - source
        - event_id
        - type
        - received_at
        - outcome
      type: object
    FoundPayment:
      properties:
        approved:
          description: The approved amount, or the requested one if nothing was approved
          format: int64
          type: integer
        captured:
          format: int64
          type: integer
        created_at:
          format: date-time
          type: string
        currency:
          description: Empty while no event has named one
          type: string
        disputes:
          items:
            $ref: "#/components/schemas/Item"
          type: array
        id:
          type: string
        order_id:
          description: The order that it counts for, registered or not
          type: string
        refunded:
          format: int64
          type: integer
        refunds:
          description: Those that were reported individually, and not only as a running total
          items:
            $ref: "#/components/schemas/Item"
          type: array
        source:
          type: string
        status:
          enum:
            - pending
            - failed
            - authorized
            - cancelled
            - succeeded
          type: string
        transaction:
          description: The provider transaction, for Payme and Click
      required:
        - created_at
        - source
        - id
        - status
        - currency
        - approved
        - captured
        - refunded
        - refunds
        - disputes
      type: object
    Import:
      properties:
        as_of:
          description: "When the totals were true. Default: the time of each payment's first import"
          format: date-time
          type: string
        dry_run:
          description: Only check the orders against what is stored
          type: boolean
        orders:
          description: With up to 800 payments in all
          items:
            $ref: "#/components/schemas/ImportedOrder"
          maxItems: 800
          type: array
        other_sources:
          description: Sources to take although no endpoint has them
          items:
            type: string
          maxItems: 50
          type: array
      required:
        - orders
      type: object
    ImportResult:
      properties:
        detail:
          description: Why it was refused
          type: string
        field:
          description: The field at fault, of that payment or else of the order
          type: string
        id:
          type: string
        outcome:
          enum:
            - created
            - unchanged
            - updated
            - refused
          type: string
        payment:
          description: The index of the payment at fault
          format: int64
          type: integer
      required:
        - id
        - outcome
      type: object
    ImportResults:
      properties:
        results:
          description: One for each order, in the order of the request
          items:
            $ref: "#/components/schemas/ImportResult"
          type: array
      required:
        - results
      type: object
    ImportedOrder:
      properties:
        amount:
          format: int64
          maximum: 9007199254740991
          minimum: 0
          type: integer
        currency:
          type: string
        id:
          type: string
        partial_payments:
          type: boolean
        payments:
          items:
            $ref: "#/components/schemas/ImportedPayment"
          maxItems: 100
          type: array
        shipped:
          description: "As in a registration: it never ships, even if it is paid later"
          type: boolean
      required:
        - id
        - amount
        - currency
      type: object
    ImportedPayment:
      properties:
        captured:
          format: int64
          maximum: 9007199254740991
          minimum: 0
          type: integer
        id:
          description: The provider's
          type: string
        paid_at:
          format: date-time
          type: string
        refunded:
          format: int64
          maximum: 9007199254740991
          minimum: 0
          type: integer
        source:
          description: That of the endpoint which gets its provider's webhooks
          type: string
      required:
        - source
        - id
        - captured
      type: object
    Item:
      properties:
        amount:
          format: int64
          type: integer
        currency:
          type: string
        id:
          type: string
        status:
          type: string
      required:
        - id
        - status
        - amount
        - currency
      type: object
    ListDelivery:
      properties:
        data:
          items:
            $ref: "#/components/schemas/Delivery"
          type: array
        next:
          description: The cursor of the next page; null on the last
          type:
            - string
            - "null"
      required:
        - data
        - next
      type: object
    ListDestination:
      properties:
        data:
          items:
            $ref: "#/components/schemas/Destination"
          type: array
        next:
          description: The cursor of the next page; null on the last
          type:
            - string
            - "null"
      required:
        - data
        - next
      type: object
    ListEvent:
      properties:
        data:
          items:
            $ref: "#/components/schemas/Event"
          type: array
        next:
          description: The cursor of the next page; null on the last
          type:
            - string
            - "null"
      required:
        - data
        - next
      type: object
    ListFoundPayment:
      properties:
        data:
          items:
            $ref: "#/components/schemas/FoundPayment"
          type: array
        next:
          description: The cursor of the next page; null on the last
          type:
            - string
            - "null"
      required:
        - data
        - next
      type: object
    ListMovement:
      properties:
        data:
          items:
            $ref: "#/components/schemas/Movement"
          type: array
        next:
          description: The cursor of the next page; null on the last
          type:
            - string
            - "null"
      required:
        - data
        - next
      type: object
    ListOrderSummary:
      properties:
        data:
          items:
            $ref: "#/components/schemas/OrderSummary"
          type: array
        next:
          description: The cursor of the next page; null on the last
          type:
            - string
            - "null"
      required:
        - data
        - next
      type: object
    ListPaymentRecord:
      properties:
        data:
          items:
            $ref: "#/components/schemas/PaymentRecord"
          type: array
        next:
          description: The cursor of the next page; null on the last
          type:
            - string
            - "null"
      required:
        - data
        - next
      type: object
    ListRejection:
      properties:
        data:
          items:
            $ref: "#/components/schemas/Rejection"
          type: array
        next:
          description: The cursor of the next page; null on the last
          type:
            - string
            - "null"
      required:
        - data
        - next
      type: object
    ListReview:
      properties:
        data:
          items:
            $ref: "#/components/schemas/Review"
          type: array
        next:
          description: The cursor of the next page; null on the last
          type:
            - string
            - "null"
      required:
        - data
        - next
      type: object
    MoneySum:
      properties:
        captured:
          format: int64
          type: integer
        charged_back:
          format: int64
          type: integer
        currency:
          type: string
        day:
          type: string
        movements:
          format: int64
          type: integer
        net:
          description: What was captured, less the other two
          format: int64
          type: integer
        refunded:
          format: int64
          type: integer
        source:
          type: string
      required:
        - currency
        - captured
        - refunded
        - charged_back
        - net
        - movements
      type: object
    Movement:
      properties:
        amount:
          description: Above 0 for money to the shop. A reversal has the kind of what it reverses
          format: int64
          type: integer
        booked_at:
          description: That, or else the best time that Tillwire has. Lists and reports go by it
          format: date-time
          type: string
        currency:
          description: The payment's own
          type: string
        id:
          description: A restore can change it
          format: int64
          type: integer
        kind:
          enum:
            - capture
            - refund
            - chargeback
          type: string
        occurred_at:
          description: The provider's time; null if it is unknown
          format: date-time
          type:
            - string
            - "null"
        order_id:
          description: null while the payment has no order
          type:
            - string
            - "null"
        payment_id:
          type: string
        recorded_at:
          format: date-time
          type: string
        source:
          type: string
      required:
        - id
        - source
        - payment_id
        - order_id
        - kind
        - amount
        - currency
        - occurred_at
        - booked_at
        - recorded_at
      type: object
    Order:
      properties:
        adjustments:
          items:
            $ref: "#/components/schemas/Adjustment"
          type: array
        amendments:
          description: Oldest first
          items:
            $ref: "#/components/schemas/Amended"
          type: array
        amount:
          description: The total; null for an order that was made from its first payment
          format: int64
          type:
            - integer
            - "null"
        captured:
          format: int64
          type: integer
        created_at:
          format: date-time
          type: string
        currency:
          type: string
        decisions:
          description: What operators have decided, oldest first
          items:
            $ref: "#/components/schemas/Decision"
          type: array
        detail:
          description: As it was registered
        due:
          description: The total with its adjustments; null if the order has no total
          format: int64
          type:
            - integer
            - "null"
        endpoint:
          type: string
        historical:
          description: "It is another system's to ship: it was registered as shipped, imported as paid, or paid before the cut-over"
          type: boolean
        history:
          description: Oldest first
          items:
            $ref: "#/components/schemas/Change"
          type: array
        id:
          type: string
        lost:
          description: To disputes
          format: int64
          type: integer
        outstanding:
          description: What is neither paid nor authorized of that
          format: int64
          type: integer
        partial_payments:
          type: boolean
        payments:
          items:
            $ref: "#/components/schemas/Payment"
          type: array
        refundable:
          description: If the shop has set it to false, Payme's refunds are refused
          type: boolean
        refunded:
          format: int64
          type: integer
        reviews:
          description: The open ones
          items:
            $ref: "#/components/schemas/Review"
          type: array
        status:
          enum:
            - pending
            - authorized
            - failed
            - cancelled
            - paid
            - partially_refunded
            - refunded
            - disputed
            - charged_back
          type: string
        updated_at:
          description: The time of its latest change, or else of its creation
          format: date-time
          type: string
        version:
          format: int64
          type: integer
      required:
        - refundable
        - payments
        - history
        - reviews
        - decisions
        - adjustments
        - amendments
        - partial_payments
        - historical
        - id
        - status
        - amount
        - currency
        - captured
        - refunded
        - version
        - created_at
        - due
        - outstanding
        - lost
        - updated_at
      type: object
    OrderIDs:
      properties:
        ids:
          items:
            type: string
          maxItems: 1000
          type: array
      required:
        - ids
      type: object
    OrderRegistration:
      properties:
        amount:
          description: The total, in minor units
          format: int64
          maximum: 9007199254740991
          minimum: 0
          type: integer
        currency:
          description: An ISO 4217 code, in any letter case
          type: string
        detail:
          description: "The fiscal receipt for Payme: an object of up to 32 KiB, passed on unchanged"
        endpoint:
          description: The endpoint whose provider API to query about the order
          type: string
        id:
          type: string
        partial_payments:
          description: It is paid in parts, so a deposit opens no review. Left out, it stays as it is
          type: boolean
        shipped:
          description: Another system has shipped it, so Tillwire never does. That cannot be taken back
          type: boolean
      required:
        - id
        - amount
        - currency
      type: object
    OrderSummary:
      properties:
        amount:
          description: The total; null for an order that was made from its first payment
          format: int64
          type:
            - integer
            - "null"
        captured:
          format: int64
          type: integer
        created_at:
          format: date-time
          type: string
        currency:
          type: string
        due:
          description: The total with its adjustments; null if the order has no total
          format: int64
          type:
            - integer
            - "null"
        id:
          type: string
        lost:
          description: To disputes
          format: int64
          type: integer
        outstanding:
          description: What is neither paid nor authorized of that
          format: int64
          type: integer
        refunded:
          format: int64
          type: integer
        status:
          enum:
            - pending
            - authorized
            - failed
            - cancelled
            - paid
            - partially_refunded
            - refunded
            - disputed
            - charged_back
          type: string
        updated_at:
          description: The time of its latest change, or else of its creation
          format: date-time
          type: string
        version:
          format: int64
          type: integer
      required:
        - id
        - status
        - amount
        - currency
        - captured
        - refunded
        - version
        - created_at
        - due
        - outstanding
        - lost
        - updated_at
      type: object
    ParkedMessage:
      properties:
        at:
          format: date-time
          type: string
        detail:
          type: string
        key:
          description: The id of its order, or else of its payment
          type: string
        reason:
          type: string
      required:
        - key
        - reason
        - detail
        - at
      type: object
    Payment:
      properties:
        approved:
          description: The approved amount, or the requested one if nothing was approved
          format: int64
          type: integer
        captured:
          format: int64
          type: integer
        currency:
          description: Empty while no event has named one
          type: string
        disputes:
          items:
            $ref: "#/components/schemas/Item"
          type: array
        id:
          type: string
        refunded:
          format: int64
          type: integer
        refunds:
          description: Those that were reported individually, and not only as a running total
          items:
            $ref: "#/components/schemas/Item"
          type: array
        source:
          type: string
        status:
          enum:
            - pending
            - failed
            - authorized
            - cancelled
            - succeeded
          type: string
        transaction:
          description: The provider transaction, for Payme and Click
      required:
        - source
        - id
        - status
        - currency
        - approved
        - captured
        - refunded
        - refunds
        - disputes
      type: object
    PaymentIDs:
      properties:
        ids:
          items:
            type: string
          maxItems: 1000
          type: array
        source:
          type: string
      required:
        - source
        - ids
      type: object
    PaymentRecord:
      properties:
        approved:
          description: The approved amount, or the requested one if nothing was approved
          format: int64
          type: integer
        captured:
          format: int64
          type: integer
        created_at:
          format: date-time
          type: string
        currency:
          description: Empty while no event has named one
          type: string
        delayed:
          description: Its result could take days, as a bank debit's does
          type: boolean
        disputes:
          items:
            $ref: "#/components/schemas/Item"
          type: array
        found_by:
          description: The id or alias that was asked for
          type: string
        id:
          type: string
        movements:
          description: The earliest first
          items:
            $ref: "#/components/schemas/Movement"
          type: array
        order_id:
          description: The order that it counts for, registered or not
          type: string
        refunded:
          format: int64
          type: integer
        refunds:
          description: Those that were reported individually, and not only as a running total
          items:
            $ref: "#/components/schemas/Item"
          type: array
        source:
          type: string
        status:
          enum:
            - pending
            - failed
            - authorized
            - cancelled
            - succeeded
          type: string
        transaction:
          description: The provider transaction, for Payme and Click
      required:
        - found_by
        - delayed
        - movements
        - created_at
        - source
        - id
        - status
        - currency
        - approved
        - captured
        - refunded
        - refunds
        - disputes
      type: object
    QuarantineSelection:
      properties:
        all:
          description: Needed if none of those four is set
          type: boolean
        by:
          description: Who decides, if the token is the admin token. A named token always decides under its own name
          maxLength: 100
          type: string
        endpoint:
          maxLength: 100
          type: string
        note:
          maxLength: 2000
          type: string
        offset:
          format: int64
          type: integer
        partition:
          description: With offset, one record
          format: int32
          type: integer
        reason:
          maxLength: 100
          type: string
        until:
          description: Only records whose rejection is of this time or earlier, such as the latest that you have seen
          format: date-time
          type: string
      type: object
    Reconciliation:
      properties:
        asked:
          description: The endpoints whose APIs were queried; empty if none has one
          items:
            type: string
          type: array
        dry_run:
          type: boolean
        events:
          description: How many events were added
          format: int64
          type: integer
        orders:
          description: Those whose status, amounts or reviews changed
          items:
            $ref: "#/components/schemas/Correction"
          type: array
      required:
        - dry_run
        - asked
        - events
        - orders
      type: object
    Refundability:
      properties:
        refundable:
          type: boolean
      required:
        - refundable
      type: object
    Registration:
      properties:
        amount:
          description: The total, in minor units
          format: int64
          maximum: 9007199254740991
          minimum: 0
          type: integer
        currency:
          description: An ISO 4217 code, in any letter case
          type: string
        detail:
          description: "The fiscal receipt for Payme: an object of up to 32 KiB, passed on unchanged"
        endpoint:
          description: The endpoint whose provider API to query about the order
          type: string
        partial_payments:
          description: It is paid in parts, so a deposit opens no review. Left out, it stays as it is
          type: boolean
        shipped:
          description: Another system has shipped it, so Tillwire never does. That cannot be taken back
          type: boolean
      required:
        - amount
        - currency
      type: object
    RegistrationResult:
      properties:
        detail:
          description: The reason in plain words
          type: string
        id:
          type: string
        outcome:
          enum:
            - created
            - unchanged
            - updated
            - refused
          type: string
        reason:
          description: Why it was refused
          enum:
            - invalid
            - repeated
            - already_paid
            - reserved
            - unreadable
          type: string
      required:
        - id
        - outcome
      type: object
    RegistrationResults:
      properties:
        results:
          description: One for each order, in the order of the request
          items:
            $ref: "#/components/schemas/RegistrationResult"
          type: array
      required:
        - results
      type: object
    Registrations:
      properties:
        orders:
          items:
            $ref: "#/components/schemas/OrderRegistration"
          maxItems: 1000
          type: array
      required:
        - orders
      type: object
    Rejection:
      properties:
        acknowledgement:
          $ref: "#/components/schemas/Acknowledgement"
          description: Of a quarantined record
        address:
          description: Where the latest rejected request came from
          type: string
        at:
          description: The time of the latest
          format: date-time
          type: string
        count:
          format: int64
          type: integer
        detail:
          description: For refused requests, the path if it looks mistyped
          type: string
        endpoint:
          description: Empty if it named none, or none that can be trusted
          type: string
        first_at:
          format: date-time
          type: string
        kind:
          enum:
            - refused
            - quarantined
            - parked
            - deferred
          type: string
        offset:
          format: int64
          type: integer
        partition:
          description: A record's partition
          format: int32
          type: integer
        reason:
          type: string
      required:
        - kind
        - endpoint
        - reason
        - count
        - first_at
        - at
      type: object
    Remark:
      properties:
        by:
          description: Who decides, if the token is the admin token. A named token always decides under its own name
          maxLength: 100
          type: string
        note:
          maxLength: 2000
          type: string
      type: object
    Report:
      properties:
        complete:
          description: False during a catch-up, and until an upgrade has added the opening movements
          type: boolean
        days:
          description: By day, source and currency, in that order. Days without movements are left out
          items:
            $ref: "#/components/schemas/MoneySum"
          type: array
        time_zone:
          type: string
      required:
        - time_zone
        - days
        - complete
      type: object
    Resent:
      properties:
        messages:
          format: int64
          type: integer
      required:
        - messages
      type: object
    Resolution:
      properties:
        action:
          enum:
            - accept
            - dismiss
          type: string
        by:
          description: Who decides, if the token is the admin token. A named token always decides under its own name
          maxLength: 100
          type: string
        note:
          maxLength: 2000
          type: string
      required:
        - action
      type: object
    Resolutions:
      properties:
        action:
          enum:
            - accept
            - dismiss
          type: string
        by:
          description: Who decides, if the token is the admin token. A named token always decides under its own name
          maxLength: 100
          type: string
        ids:
          items:
            type: string
          maxItems: 1000
          minItems: 1
          type: array
        note:
          maxLength: 2000
          type: string
      required:
        - ids
        - action
      type: object
    ResolvedReview:
      properties:
        decision:
          $ref: "#/components/schemas/Decision"
          description: The earlier one, if it is already_decided
        detail:
          description: Why this request did not decide it
          type: string
        id:
          type: string
        order_id:
          type: string
        outcome:
          enum:
            - accepted
            - dismissed
            - already_decided
            - closed
            - not_acceptable
            - not_found
            - failed
          type: string
      required:
        - id
        - outcome
      type: object
    ResolvedReviews:
      properties:
        results:
          items:
            $ref: "#/components/schemas/ResolvedReview"
          type: array
      required:
        - results
      type: object
    Resumption:
      properties:
        detail:
          type: string
        lost:
          description: Records are gone. Otherwise they are only quarantined, and can be replayed
          type: boolean
        offset:
          format: int64
          type: integer
        partition:
          description: -1 for a catch-up that cannot read the status topic
          format: int32
          type: integer
        reason:
          type: string
        since:
          description: When the first of them can have arrived; absent if that is unknown
          format: date-time
          type: string
      required:
        - lost
        - partition
        - offset
        - reason
        - detail
      type: object
    Retry:
      properties:
        by:
          description: Who decides, if the token is the admin token. A named token always decides under its own name
          maxLength: 100
          type: string
        note:
          maxLength: 2000
          type: string
        order_id:
          description: Only this order's
          type: string
      type: object
    Review:
      properties:
        cause:
          description: A code that is more specific than the reason, such as over_refunded. Later versions may add codes. Absent if a version without causes opened the review
          type: string
        detail:
          description: The cause in plain words, with amounts in minor units
          type: string
        id:
          type: string
        if_accepted:
          description: What accepting it would do, by a dry run when the review is read alone; absent if it can only be dismissed
          type: string
        opened_at:
          format: date-time
          type: string
        order_id:
          type: string
        proposed_status:
          description: For a forbidden_transition
          type: string
        reason:
          enum:
            - forbidden_transition
            - underpaid
            - overpaid
            - currency_mismatch
            - unknown_order
            - conflict
            - stuck
          type: string
      required:
        - id
        - order_id
        - reason
        - detail
        - opened_at
      type: object
    ReviewCase:
      properties:
        cause:
          description: A code that is more specific than the reason, such as over_refunded. Later versions may add codes. Absent if a version without causes opened the review
          type: string
        closed_at:
          format: date-time
          type: string
        decision:
          $ref: "#/components/schemas/Decision"
          description: Absent if it is open, or closed because its cause is gone
        detail:
          description: The cause in plain words, with amounts in minor units
          type: string
        id:
          type: string
        if_accepted:
          description: What accepting it would do, by a dry run when the review is read alone; absent if it can only be dismissed
          type: string
        opened_at:
          format: date-time
          type: string
        order_id:
          type: string
        payments:
          description: Its order's payments, in their current state
          items:
            $ref: "#/components/schemas/Payment"
          type: array
        proposed_status:
          description: For a forbidden_transition
          type: string
        reason:
          enum:
            - forbidden_transition
            - underpaid
            - overpaid
            - currency_mismatch
            - unknown_order
            - conflict
            - stuck
          type: string
      required:
        - payments
        - id
        - order_id
        - reason
        - detail
        - opened_at
      type: object
    Skip:
      properties:
        by:
          description: Who decides, if the token is the admin token. A named token always decides under its own name
          maxLength: 100
          type: string
        event_id:
          minLength: 1
          type: string
        note:
          maxLength: 2000
          type: string
        order_id:
          minLength: 1
          type: string
      required:
        - order_id
        - event_id
      type: object
    Status:
      properties:
        acknowledged:
          description: Those of them that an operator has acknowledged
          format: int64
          type: integer
        backlog:
          description: Records not yet applied, by the broker's end offsets at the time of the call. Above 0 until a catch-up has ended
          format: int64
          type: integer
        catching_up:
          description: The database has lost commits and is reading them back from the topic
          type: boolean
        deferred:
          description: Records of the backlog that wait for a row lock or keep failing, and are being tried again. The rejections list them
          format: int64
          type: integer
        oldest_parked:
          description: Up to 20 of them. The rejections list all
          items:
            $ref: "#/components/schemas/ParkedMessage"
          type: array
        open_reviews:
          format: int64
          type: integer
        outbox:
          description: Rows not yet published, without those that are parked or wait behind a parked one
          format: int64
          type: integer
        parked:
          description: Outgoing messages that the broker has refused, and that wait for an operator
          format: int64
          type: integer
        quarantined:
          description: Records in quarantine, which the rejections list
          format: int64
          type: integer
        status_topic_missing:
          description: The topic orders.status has been deleted. Its events wait in the outbox
          type: boolean
        stopped:
          description: Partitions that wait for an operator
          items:
            $ref: "#/components/schemas/Stop"
          type: array
        unattached:
          description: Payments that hold money and name no order. Renewals are not among them
          format: int64
          type: integer
        unattached_sources:
          description: Where the newest of them come from
          items:
            $ref: "#/components/schemas/UnattachedSource"
          type: array
      required:
        - backlog
        - catching_up
        - outbox
        - open_reviews
        - stopped
        - deferred
        - quarantined
        - acknowledged
        - parked
        - oldest_parked
        - status_topic_missing
        - unattached
        - unattached_sources
      type: object
    Stop:
      properties:
        detail:
          type: string
        offset:
          format: int64
          type: integer
        partition:
          description: -1 for a catch-up that cannot read the status topic
          format: int32
          type: integer
        reason:
          type: string
      required:
        - partition
        - offset
        - reason
        - detail
      type: object
    UnattachedSource:
      properties:
        keys:
          description: Up to 10 keys that those payments do carry, the most frequent first. One may hold the order's id
          items:
            type: string
          type: array
        likely_cause:
          description: For people
          type: string
        source:
          type: string
      required:
        - source
        - keys
        - likely_cause
      type: object
  securitySchemes:
    token:
      description: Each operation names the scope that it needs. Any scope includes read.
      scheme: bearer
      type: http
info:
  description: Amounts are integers in ISO 4217 minor units. Lists run newest first. Errors are RFC 9457 problems.
  title: Tillwire admin API
  version: "1"
openapi: 3.1.0
paths:
  /v1/changes:
    get:
      operationId: list-changes
      parameters:
        - description: The value of next in the previous answer. Without it, the feed begins at the oldest event
          explode: false
          in: query
          name: cursor
          schema:
            description: The value of next in the previous answer. Without it, the feed begins at the oldest event
            type: string
        - explode: false
          in: query
          name: limit
          schema:
            default: 100
            format: int64
            maximum: 1000
            minimum: 1
            type: integer
        - description: How long to hold an empty answer back, up to 30s. A bare number is seconds
          explode: false
          in: query
          name: wait
          schema:
            description: How long to hold an empty answer back, up to 30s. A bare number is seconds
            examples:
              - 25s
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Changes"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: Read the status events after a cursor, oldest first
  /v1/deliveries:
    get:
      operationId: list-deliveries
      parameters:
        - description: The value of next in the previous page
          explode: false
          in: query
          name: cursor
          schema:
            description: The value of next in the previous page
            type: string
        - explode: false
          in: query
          name: limit
          schema:
            default: 50
            format: int64
            maximum: 1000
            minimum: 1
            type: integer
        - explode: false
          in: query
          name: destination
          schema:
            type: string
        - explode: false
          in: query
          name: order_id
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListDelivery"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: List the events that wait for a destination
  /v1/destinations:
    get:
      operationId: list-destinations
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListDestination"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: List the destinations, by name
  /v1/destinations/{name}/acknowledge:
    post:
      operationId: acknowledge-gap
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Remark"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DeliveryChange"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Clear a destination's gap
  /v1/destinations/{name}/pause:
    post:
      operationId: pause-destination
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Remark"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DeliveryChange"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Stop the requests to a destination
  /v1/destinations/{name}/resume:
    post:
      operationId: resume-destination
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Remark"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DeliveryChange"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: End a destination's pause
  /v1/destinations/{name}/retry:
    post:
      operationId: retry-deliveries
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Retry"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DeliveryChange"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Try failed deliveries again now
  /v1/destinations/{name}/skip:
    post:
      operationId: skip-delivery
      parameters:
        - in: path
          name: name
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Skip"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/DeliveryChange"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Give one waiting event up
  /v1/events:
    get:
      operationId: find-events
      parameters:
        - explode: false
          in: query
          name: event_id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListEvent"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: Find events by their id
  /v1/import:
    post:
      operationId: import-orders
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Import"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ImportResults"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Import old orders with their payments, in one transaction
  /v1/movements:
    get:
      operationId: list-movements
      parameters:
        - description: The value of next in the previous page
          explode: false
          in: query
          name: cursor
          schema:
            description: The value of next in the previous page
            type: string
        - explode: false
          in: query
          name: limit
          schema:
            default: 50
            format: int64
            maximum: 1000
            minimum: 1
            type: integer
        - explode: false
          in: query
          name: order_id
          schema:
            type: string
        - explode: false
          in: query
          name: source
          schema:
            type: string
        - description: Only movements that are booked at this time or later
          explode: false
          in: query
          name: since
          schema:
            description: Only movements that are booked at this time or later
            format: date-time
            type: string
        - description: Only movements that are booked before this time
          explode: false
          in: query
          name: until
          schema:
            description: Only movements that are booked before this time
            format: date-time
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListMovement"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: List captures, refunds and chargebacks
  /v1/orders:
    get:
      operationId: list-orders
      parameters:
        - description: The value of next in the previous page
          explode: false
          in: query
          name: cursor
          schema:
            description: The value of next in the previous page
            type: string
        - explode: false
          in: query
          name: limit
          schema:
            default: 50
            format: int64
            maximum: 1000
            minimum: 1
            type: integer
        - explode: false
          in: query
          name: status
          schema:
            enum:
              - pending
              - authorized
              - failed
              - cancelled
              - paid
              - partially_refunded
              - refunded
              - disputed
              - charged_back
            type: string
        - description: An ISO 4217 code, in any letter case
          explode: false
          in: query
          name: currency
          schema:
            description: An ISO 4217 code, in any letter case
            pattern: ^[A-Za-z]{3}$
            patternDescription: a three-letter code
            type: string
        - description: Only orders that were created at this time or later
          explode: false
          in: query
          name: since
          schema:
            description: Only orders that were created at this time or later
            format: date-time
            type: string
        - description: Only orders that were created before this time
          explode: false
          in: query
          name: until
          schema:
            description: Only orders that were created before this time
            format: date-time
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListOrderSummary"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: List orders
    post:
      operationId: register-orders
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Registrations"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/RegistrationResults"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - register
      summary: Register up to 1,000 orders in one transaction
  /v1/orders/lookup:
    post:
      operationId: look-up-orders
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/OrderIDs"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListOrderSummary"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: Get those of up to 1,000 orders that are registered
  /v1/orders/{id}:
    get:
      operationId: get-order
      parameters:
        - description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
          in: path
          name: id
          required: true
          schema:
            description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Order"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: Get an order
    put:
      operationId: register-order
      parameters:
        - description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
          in: path
          name: id
          required: true
          schema:
            description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Registration"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Order"
          description: OK
        "201":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Order"
          description: The order's first registration
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - register
      summary: Register an order, and apply its held payments
  /v1/orders/{id}/amend:
    post:
      operationId: amend-order
      parameters:
        - description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
          in: path
          name: id
          required: true
          schema:
            description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Amendment"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Order"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - register
      summary: Change an order's total, also once it is paid
  /v1/orders/{id}/cancel:
    post:
      operationId: cancel-order
      parameters:
        - description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
          in: path
          name: id
          required: true
          schema:
            description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Order"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - register
      summary: Cancel an unpaid order, permanently
  /v1/orders/{id}/events:
    get:
      operationId: list-events
      parameters:
        - description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
          in: path
          name: id
          required: true
          schema:
            description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
            type: string
        - description: The value of next in the previous page
          explode: false
          in: query
          name: cursor
          schema:
            description: The value of next in the previous page
            type: string
        - explode: false
          in: query
          name: limit
          schema:
            default: 50
            format: int64
            maximum: 1000
            minimum: 1
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListEvent"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: List an order's events
  /v1/orders/{id}/reconcile:
    post:
      operationId: reconcile-order
      parameters:
        - description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
          in: path
          name: id
          required: true
          schema:
            description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
            type: string
        - description: Query the APIs, but write nothing
          explode: false
          in: query
          name: dry_run
          schema:
            description: Query the APIs, but write nothing
            type: boolean
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Reconciliation"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Query the providers' APIs about an order now
  /v1/orders/{id}/refundable:
    put:
      operationId: set-refundable
      parameters:
        - description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
          in: path
          name: id
          required: true
          schema:
            description: 1 to 200 bytes of UTF-8 without control characters, percent-encoded
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Refundability"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Order"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - register
      summary: Allow or refuse refunds by a synchronous provider
  /v1/outbox/resend:
    post:
      operationId: resend-parked
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Resent"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Send the parked messages again
  /v1/payments:
    get:
      operationId: find-payments
      parameters:
        - description: The payment's id, or an alias of it
          explode: false
          in: query
          name: payment_id
          required: true
          schema:
            description: The payment's id, or an alias of it
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListFoundPayment"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: Find payments by their id
  /v1/payments/lookup:
    post:
      operationId: look-up-payments
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/PaymentIDs"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListPaymentRecord"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: Get up to 1,000 payments with their movements
  /v1/payments/unattached:
    get:
      operationId: list-unattached
      parameters:
        - description: The value of next in the previous page
          explode: false
          in: query
          name: cursor
          schema:
            description: The value of next in the previous page
            type: string
        - explode: false
          in: query
          name: limit
          schema:
            default: 50
            format: int64
            maximum: 1000
            minimum: 1
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListFoundPayment"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: List the payments that name no order
  /v1/payments/{source}/{id}/attach:
    post:
      operationId: attach-payment
      parameters:
        - in: path
          name: source
          required: true
          schema:
            type: string
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Attachment"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Order"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Count a payment for a registered order
  /v1/payments/{source}/{id}/reconcile:
    post:
      operationId: reconcile-payment
      parameters:
        - in: path
          name: source
          required: true
          schema:
            type: string
        - in: path
          name: id
          required: true
          schema:
            type: string
        - description: Query the API, but write nothing
          explode: false
          in: query
          name: dry_run
          schema:
            description: Query the API, but write nothing
            type: boolean
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Reconciliation"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Query the provider's API about a payment now
  /v1/quarantine/acknowledge:
    post:
      operationId: acknowledge-quarantined
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/QuarantineSelection"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Acknowledged"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: End the warnings about quarantined records
  /v1/rejections:
    get:
      operationId: list-rejections
      parameters:
        - description: The value of next in the previous page
          explode: false
          in: query
          name: cursor
          schema:
            description: The value of next in the previous page
            type: string
        - explode: false
          in: query
          name: limit
          schema:
            default: 50
            format: int64
            maximum: 1000
            minimum: 1
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListRejection"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: List rejected requests, quarantined and deferred records, and parked messages
  /v1/report:
    get:
      operationId: get-report
      parameters:
        - explode: false
          in: query
          name: since
          required: true
          schema:
            format: date-time
            type: string
        - description: A movement of exactly this time is left out
          explode: false
          in: query
          name: until
          required: true
          schema:
            description: A movement of exactly this time is left out
            format: date-time
            type: string
        - description: An IANA name, such as Europe/Berlin
          explode: false
          in: query
          name: time_zone
          schema:
            default: UTC
            description: An IANA name, such as Europe/Berlin
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Report"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: Add movements up by day, source and currency
  /v1/reviews:
    get:
      operationId: list-reviews
      parameters:
        - description: The value of next in the previous page
          explode: false
          in: query
          name: cursor
          schema:
            description: The value of next in the previous page
            type: string
        - explode: false
          in: query
          name: limit
          schema:
            default: 50
            format: int64
            maximum: 1000
            minimum: 1
            type: integer
        - explode: false
          in: query
          name: order_id
          schema:
            type: string
        - explode: false
          in: query
          name: reason
          schema:
            enum:
              - forbidden_transition
              - underpaid
              - overpaid
              - currency_mismatch
              - unknown_order
              - conflict
              - stuck
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ListReview"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: List open reviews
  /v1/reviews/resolve:
    post:
      operationId: resolve-reviews
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Resolutions"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ResolvedReviews"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Accept or dismiss up to 1,000 reviews
  /v1/reviews/{id}:
    get:
      operationId: get-review
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ReviewCase"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: Get a review, open or closed
  /v1/reviews/{id}/attach:
    post:
      operationId: attach-review
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Attachment"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Order"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Count an unknown order's payments for a registered order
  /v1/reviews/{id}/resolve:
    post:
      operationId: resolve-review
      parameters:
        - in: path
          name: id
          required: true
          schema:
            type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: "#/components/schemas/Resolution"
        required: true
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/ReviewCase"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Accept or dismiss a review
  /v1/status:
    get:
      operationId: get-status
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Status"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - read
      summary: Get the amount of waiting work
  /v1/stops/{partition}/{offset}/resume:
    post:
      operationId: resume-partition
      parameters:
        - in: path
          name: partition
          required: true
          schema:
            format: int32
            type: integer
        - description: Where the partition was seen to be stopped
          in: path
          name: offset
          required: true
          schema:
            description: Where the partition was seen to be stopped
            format: int64
            type: integer
      responses:
        "200":
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Resumption"
          description: OK
        default:
          content:
            application/problem+json:
              schema:
                $ref: "#/components/schemas/ErrorModel"
          description: Error
      security:
        - token:
            - operate
      summary: Resume a stopped partition
